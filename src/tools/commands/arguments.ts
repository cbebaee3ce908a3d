// From a template and the model's values to a program's arguments.
import { ToolError } from '../errors.js';
import { type CommandConfig, PLACEHOLDER, placeholdersIn } from './config.js';
import type { Scalar } from './parameters.js';

/** Each parameter as text: no item when it is left out, several for a list. Paths are already absolute. */
export type Values = Map<string, string[]>;

export function textsOf(value: Scalar | Scalar[] | undefined, flag?: string): string[] {
  if (flag !== undefined) return value === true ? [flag] : [];
  return [value ?? []].flat().map(String);
}

export function fill(template: string, values: Values, index = 0): string {
  return template.replace(PLACEHOLDER, (_placeholder, name: string) => values.get(name)?.[index] ?? '');
}

export function buildArguments({ args, parameters }: CommandConfig, values: Values): string[] {
  const count = (name: string): number => values.get(name)?.length ?? 0;
  return args.flatMap((entry) => {
    const group = [entry].flat();
    if (group.flatMap(placeholdersIn).some((name) => count(name) === 0)) return [];
    return group.flatMap((template) => {
      const names = placeholdersIn(template);
      return Array.from({ length: Math.max(1, ...names.map(count)) }, (_item, index) => {
        const argument = fill(template, values, index);
        if (argument.includes('\0')) throw new ToolError(`${names.join(' or ')} holds a NUL character.`);
        if (template.search(PLACEHOLDER) === 0) refuseOption(argument, names[0] as string, parameters);
        return argument;
      });
    });
  });
}

function refuseOption(argument: string, name: string, parameters: CommandConfig['parameters']): void {
  const parameter = parameters[name];
  if (parameter?.enum || parameter?.flag) return;
  // Compilers and curl read "@name" as a file; Windows programs take "/name" as an option.
  const marks = parameter?.pattern ? '-' : process.platform === 'win32' ? '-@/' : '-@';
  const first = argument.trimStart()[0];
  if (first === undefined || !marks.includes(first)) return;
  throw new ToolError(`${name} may not start with "${first}".`, {
    cause: 'the program would take it as an option.',
    next: 'pass a plain value. The options of this command are fixed.',
  });
}
