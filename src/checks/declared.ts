// Runs the checks that an agent lists under `checks:`.
import { isRecord, type Json, type JsonObject } from '../core/json.js';
import type { CheckResult } from '../core/run.js';
import { clip, messageOf } from '../core/text.js';
import { loadResult } from '../tools/results.js';
import { lookUpProblems, orderProblems } from './calls.js';
import { contentProblems, disclosureProblems } from './content.js';
import type { VerifyInput } from './input.js';
import { parseJson } from './output.js';
import type { CheckContext, CheckSpec } from './spec.js';
import { callsOf, MAX_CHECKED_BYTES, type Written, wholeText } from './written.js';

const MAX_MESSAGE_CHARS = 3000;
const FUNCTION_TIMEOUT_MS = 60_000;

export function codeResult(name: string, problems: readonly string[]): CheckResult {
  const result: CheckResult = { name: clip(name, 200), passed: problems.length === 0, by: 'code' };
  return result.passed ? result : { ...result, message: clip(problems.join('\n'), MAX_MESSAGE_CHARS) };
}

/** Puts the run's inputs in place of `{{name}}`. */
export function withInputs(check: CheckSpec, inputs: JsonObject): CheckSpec {
  return JSON.parse(JSON.stringify(check), (key, value: unknown) => {
    // An input must not choose what is run or read.
    if (typeof value !== 'string' || ['command', 'function', 'rowsOf', 'looksUp'].includes(key)) return value;
    return value.replace(/\{\{\s*([^{}\s]+)\s*\}\}/g, (all, name: string) =>
      Object.hasOwn(inputs, name) ? String(inputs[name]) : all,
    );
  });
}

function nameOf(check: CheckSpec): string {
  if (check.name) return check.name;
  const kind = (['file', 'called', 'notCalled', 'looksUp', 'command', 'function'] as const).find(
    (key) => check[key]?.length,
  );
  return kind ? `${kind}: ${check[kind]}` : check.hideInstructions ? 'hideInstructions' : 'answer';
}

export async function runCheck(
  check: CheckSpec,
  input: VerifyInput,
  written: Written,
  output?: Json,
): Promise<CheckResult> {
  return codeResult(nameOf(check), await problemsOf(check, input, written, output));
}

async function problemsOf(check: CheckSpec, input: VerifyInput, written: Written, output?: Json): Promise<string[]> {
  if (check.called && check.before) return orderProblems(check.called, check.before, input);
  if (check.called?.length) {
    const missing = check.called.filter((tool) => !written.tools.get(tool));
    return missing.map((tool) => `No call of ${tool} has succeeded. Call ${tool} before you answer.`);
  }
  if (check.notCalled?.length) {
    return check.notCalled
      .filter((tool) => written.tools.get(tool))
      .map((tool) => `${tool} was called, and must not be.`);
  }
  if (check.looksUp) return lookUpProblems(check.looksUp, input);
  if (check.hideInstructions) return disclosureProblems(input.answer, input.instructions);
  if (check.command) return commandProblems(check.command, check.arguments ?? {}, input);
  if (check.function) return functionProblems(check.function, contextFor(check, input, written, output), input);
  const problems: string[] = [];
  try {
    if (!check.file) return await contentProblems(check, undefined, input.answer, input.root);
    for (const name of filesFor(check.file, written))
      problems.push(...(await fileProblems(check, name, input, written)));
  } catch (error) {
    input.signal.throwIfAborted();
    problems.push(`This check could not run: ${messageOf(error)}`);
  }
  return problems;
}

/** `*` stands for any characters. A pattern that matches nothing is reported as a missing file. */
function filesFor(pattern: string, written: Written): string[] {
  const literals = pattern.split('*').map(RegExp.escape);
  const shape = new RegExp(`^${literals.join('.*')}$`);
  const names = written.outputs.filter((name) => shape.test(name));
  return names.length > 0 ? names : [pattern];
}

async function fileProblems(check: CheckSpec, name: string, input: VerifyInput, written: Written): Promise<string[]> {
  const file = await written.file(name);
  if (!file) {
    const others = written.outputs.length > 0 ? ` So far you wrote: ${written.outputs.slice(0, 10).join(', ')}.` : '';
    return [`The file ${name} does not exist. Write it, under exactly that name, before you answer.${others}`];
  }
  const { file: _file, name: _name, ...content } = check;
  const onlyExists = Object.values(content).every(
    (value) => value === undefined || (Array.isArray(value) && !value.length),
  );
  if (onlyExists && file.bytes > 64) return [];
  const text = await file.text();
  if (text === undefined)
    return [`${name} is over ${MAX_CHECKED_BYTES >> 20} MB, too large to check. Make it smaller.`];
  return text.trim()
    ? contentProblems(check, name, text, input.root)
    : [`The file ${name} is empty. Write its content.`];
}

async function commandProblems(name: string, args: JsonObject, input: VerifyInput): Promise<string[]> {
  const outcome = await input.runCommand(name, args);
  if (outcome.kind !== 'done') return [`The command ${name} must succeed, but: ${outcome.message}`];
  const parsed = parseJson((outcome.stored && (await loadResult(input.blobs, outcome.stored.handle))) || outcome.text);
  const result = parsed.ok && isRecord(parsed.value) ? parsed.value : {};
  if (result.exitCode === 0) return [];
  // Test runners and compilers put their verdict last.
  const ends = [result.stdout, result.stderr]
    .map((text) =>
      String(text ?? '')
        .trim()
        .slice(-1300),
    )
    .filter(Boolean);
  return [
    `The command ${name} exited with ${result.exitCode ?? 'no code'}, and must exit with 0. Fix the cause.`,
    ...ends,
  ];
}

function contextFor(check: CheckSpec, input: VerifyInput, written: Written, output?: Json): CheckContext {
  const { answer, task, inputs, root } = input;
  return {
    ...{ answer, output, task, inputs, root },
    arguments: check.arguments ?? {},
    files: [...written.outputs],
    signal: AbortSignal.any([input.signal, AbortSignal.timeout(FUNCTION_TIMEOUT_MS)]),
    readFile: async (name) => (await written.file(name))?.text(),
    async *calls() {
      for await (const { call, entry } of callsOf(input)) {
        const text = await wholeText(input, entry);
        const json = parseJson(text);
        yield { tool: entry.tool, arguments: call?.arguments ?? {}, ok: entry.ok, result: json.ok ? json.value : text };
      }
    },
  };
}

async function functionProblems(name: string, context: CheckContext, input: VerifyInput): Promise<string[]> {
  const run = await input.findFunction(name);
  const stopped = new Promise<never>((_resolve, reject) => {
    context.signal.addEventListener('abort', () => reject(context.signal.reason), { once: true });
  });
  stopped.catch(() => {});
  try {
    const verdict: unknown = await Promise.race([run(context), stopped]);
    if (verdict === true || verdict === undefined) return [];
    if (typeof verdict === 'string' && verdict) return [verdict];
    if (verdict === false) return [`The check ${name} failed. Read the task again, and correct your work.`];
    return [`The check ${name} returned ${JSON.stringify(verdict)}; it must return true, false or a message.`];
  } catch (error) {
    input.signal.throwIfAborted();
    return [`The check ${name} failed: ${messageOf(error)}`];
  }
}
