// What the model is told of the tools that the workflow runs itself, and the schemas that their calls must fit.
import { z } from 'zod';
import { parseDuration } from '../core/duration.js';
import type { Control } from '../core/setup.js';
import type { ToolDefinition } from './definition.js';

export interface ControlTool extends ToolDefinition {
  control: Control;
}

const MAX_WAIT_MS = 5 * 365 * 86_400_000;
const words = (max: number): z.ZodString => z.string().trim().min(1).max(max);

function control(kind: Control, name: string, description: string, input: z.ZodType): ControlTool {
  return {
    control: kind,
    name,
    description,
    input,
    effect: 'read',
    run(): never {
      throw new Error(`${name} works only inside a run.`);
    },
  };
}

export function isControl(tool: ToolDefinition): tool is ControlTool {
  return 'control' in tool;
}

const planTool = control(
  'update_plan',
  'update_plan',
  'Write your plan before anything else. Call it again with the whole plan to tick items off, or to revise it when a result shows it wrong.',
  z.strictObject({
    items: z
      .array(z.strictObject({ text: words(300), done: z.boolean().optional() }))
      .min(1)
      .max(40),
  }),
);

export const controlTools: ControlTool[] = [
  control(
    'ask_user',
    'ask_user',
    'Ask the person one question and wait for the answer. Use it when a needed fact is missing, or when the goal has several readings: list those as options.',
    z.strictObject({ question: words(4000), options: z.array(words(500)).max(12).optional() }),
  ),
  control(
    'hand_off',
    'hand_off',
    'Hand the task to a person, when you are stuck or may not do it yourself. Their reply comes back to you.',
    z.strictObject({ summary: words(8000).describe('What was asked, what you found, and what is left to do') }),
  ),
  control(
    'wait',
    'wait',
    'Do nothing for a while, from minutes to months, then go on. Give either duration or until.',
    z
      .strictObject({
        duration: z
          .string()
          .refine(
            (text) => (parseDuration(text) ?? Infinity) <= MAX_WAIT_MS,
            'must be like 10m, 2h or 30d, and at most 5 years',
          )
          .optional()
          .describe('Such as 10m, 2h or 30d'),
        until: z.iso
          .datetime({ offset: true })
          .refine((text) => Date.parse(text) - Date.now() <= MAX_WAIT_MS, 'must be within 5 years')
          .optional()
          .describe('Such as 2030-01-31T09:00:00Z'),
      })
      .refine(
        ({ duration, until }) => (duration === undefined) !== (until === undefined),
        'give either duration or until',
      ),
  ),
  planTool,
];

export function loadToolsTool(groups: Map<string, string[]>): ControlTool {
  const listed = [...groups].map(([group, names]) => `${group}: ${names.join(', ')}`).join('\n');
  return control(
    'load_tools',
    'load_tools',
    `Make a group of further tools available. The groups:\n${listed}`,
    z.strictObject({ group: z.enum([...groups.keys()]) }),
  );
}

/** `inputs` are those that the agent's own task template needs. */
export function agentTool(
  name: string,
  description: string | undefined,
  hasTemplate: boolean,
  inputs: string[],
): ControlTool {
  const task = words(64_000).describe('All that the agent needs to know, since it sees nothing of this conversation');
  const values = z.strictObject(Object.fromEntries(inputs.map((input) => [input, z.string()])));
  const input = z.strictObject({
    task: hasTemplate ? task.optional() : task,
    ...(inputs.length > 0 && { inputs: values }),
  });
  return control(
    'agent',
    name,
    `Give a task to the agent ${name} and get its answer. ${description ?? ''}`.trim(),
    input,
  );
}
