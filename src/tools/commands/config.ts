import { z } from 'zod';
import { parameterFields, parameterNameProblem, parameterSchema, SCALAR_TYPES } from './parameters.js';
import { effectSchema, namedSchema, textSchema, timeoutSchema, toolNameProblem } from './settings.js';

export const PLACEHOLDER = /\{\{\s*([A-Za-z]\w*)\s*\}\}/g;

export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map((match) => match[1] as string);
}

const fields = z.strictObject({
  description: z.string().min(1),
  /** A program on PATH, or a path from the project folder. */
  command: z.string().min(1),
  /** An inner list, such as an option and its value, is left out whole when a parameter in it is. */
  args: z
    .array(z.union([textSchema, z.array(textSchema)], { error: 'expected text; put quotes around "{{name}}"' }))
    .default([]),
  parameters: namedSchema(
    parameterSchema(
      z.strictObject({
        ...parameterFields,
        /** The program reads a `path` and writes an `output`. */
        type: z.enum([...SCALAR_TYPES, 'path', 'output']).default('string'),
        list: z.boolean().default(false),
        /** What a boolean stands for when it is true. */
        flag: z.string().optional(),
      }),
    ),
    parameterNameProblem,
  ),
  stdin: z.string().optional(),
  cwd: z.string().default('.'),
  env: namedSchema(textSchema),
  effect: effectSchema.default('write'),
  approval: z.boolean().optional(),
  timeout: timeoutSchema.prefault('2m'),
  concurrency: z.int().positive().optional(),
});

export type CommandConfig = z.output<typeof fields>;

const INTERPRETER = /(^|[\\/])((ba|da|z|k|fi)?sh|cmd|pwsh|powershell|node|python[\d.]*|perl|ruby)(\.exe)?$/i;
const SCRIPT_OPTION = /^(-[a-z]*[ce]|--eval|-command|\/c)$/i;

function* problemsOf({ command, args, stdin, parameters }: CommandConfig): Generator<[string, string]> {
  const templates = args.flat();
  const used = [...templates, stdin ?? ''].flatMap(placeholdersIn);
  const isOpen = (name: string): boolean => !parameters[name]?.enum;
  if (placeholdersIn(command).length > 0) yield ['command', 'the program is fixed; parameters belong in args'];
  for (const name of new Set(used)) {
    if (!Object.hasOwn(parameters, name)) yield ['args', `{{${name}}} is not declared under parameters`];
  }
  for (const name of Object.keys(parameters)) {
    if (!used.includes(name)) yield ['parameters', `${name} is never used; put "{{${name}}}" in args`];
  }
  if (placeholdersIn(stdin ?? '').some((name) => parameters[name]?.list)) yield ['stdin', 'a list cannot go in stdin'];
  for (const template of templates) {
    const names = placeholdersIn(template);
    if (/^-+\{\{/.test(template) && isOpen(names[0] ?? '')) {
      yield ['args', `"${template}" would let the model choose an option; give the parameter an enum`];
    }
    if (names.length > 1 && names.some((name) => parameters[name]?.list)) {
      yield ['args', `"${template}" mixes a list with another parameter; give the list its own argument`];
    }
  }
  if (!INTERPRETER.test(command)) return;
  const operand = templates.findIndex((template) => !/^(-|\/c$)/i.test(template));
  if (SCRIPT_OPTION.test(templates[operand - 1] ?? '') && placeholdersIn(templates[operand] ?? '').some(isOpen)) {
    yield ['args', 'a parameter inside a script would run as code; pass it as an argument after the script'];
  }
}

export const commandsSchema = namedSchema(
  fields.superRefine((config, context) => {
    for (const [key, message] of problemsOf(config)) context.addIssue({ code: 'custom', path: [key], message });
  }),
  toolNameProblem,
);

export type CommandsConfig = z.output<typeof commandsSchema>;
