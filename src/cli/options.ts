import { userInfo } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { isRecord, type JsonObject } from '../core/json.js';
import { messageOf } from '../core/text.js';

/** Ends a command's help with examples. */
export function examples(command: Command, ...lines: string[]): Command {
  return command.addHelpText('after', `\nExample:\n${lines.map((line) => `  ${line}`).join('\n')}`);
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Expected a whole number ${range}.`);
  };
}

export const portNumber = wholeNumber(0, 65_535);

export function jsonObject(text: string): JsonObject {
  let value: unknown;
  let rounded = false;
  try {
    value = JSON.parse(text, (_key, item) => {
      rounded ||= typeof item === 'number' && Math.abs(item) > Number.MAX_SAFE_INTEGER;
      return item;
    });
  } catch (error) {
    throw new InvalidArgumentError(`It is not JSON (${messageOf(error)}). Quote it whole, as in '{"key": "value"}'.`);
  }
  if (rounded) throw new InvalidArgumentError('A number in it is too large to keep exactly. Put it in quotes.');
  if (!isRecord(value)) throw new InvalidArgumentError(`Expected a JSON object, such as '{"key": "value"}'.`);
  return value as JsonObject;
}

/** Collects a repeated `KEY=VALUE` option. Values stay text, so `007` keeps its zeros. */
export function keyValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError('Expected KEY=VALUE.');
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError(`"${key}" is given twice.`);
  return { ...earlier, [key]: value };
}

export interface InputOptions {
  input?: Record<string, string>;
  inputs?: JsonObject;
}

export function inputOption(): Option {
  return new Option('--input <key=value>', "a value for the task's {{key}}; may be repeated").argParser(keyValue);
}

export function inputsOption(): Option {
  return new Option('--inputs <json>', 'inputs as a JSON object, for numbers and lists').argParser(jsonObject);
}

export function inputsOf({ input, inputs }: InputOptions): JsonObject | undefined {
  return (input || inputs) && { ...inputs, ...input };
}

export function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no name.
    return 'cli';
  }
}

export function byOption(): Option {
  return new Option('--by <name>', 'who you are, for the trace').default(accountName(), 'your account name');
}

export function workerOption(): Option {
  return new Option('--worker', 'with TEMPORAL_ADDRESS set, also poll the task queue here');
}

export function logOption(level: string): Option {
  return new Option('--log <level>', "the least level of the worker's log, on stderr")
    .choices(['debug', 'info', 'warn', 'error', 'silent'])
    .default(level);
}

export function listenOptions(command: Command): Command {
  return command
    .option('--port <port>', 'the port of the HTTP API and console (default: 8700)', portNumber)
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)');
}
