import { didYouMean } from '../core/nearest.js';
import { offeredTools, type RecordedTool, type Setup } from '../core/setup.js';
import { type Inspection, stricterEffect } from '../core/tool.js';
import type { ToolCall } from '../core/transcript.js';
import type { Project } from '../project/project.js';
import type { ToolDefinition } from '../tools/definition.js';
import { validate } from '../tools/schema.js';
import type { CallScope } from '../tools/toolbox.js';
import { intersectAllow } from '../tools/workspace.js';
import { approvalSetting } from './record-setup.js';
import { rehearsedTool } from './rehearsal.js';

type Call = Pick<ToolCall, 'name' | 'arguments'>;

/** A recorded tool as it stands today. For permissions, approval and effect, the stricter of the two holds. */
export interface Bound {
  tool: ToolDefinition;
  scope: CallScope;
  /** A read that can never need approval, so there is nothing to know before it runs. */
  plain: boolean;
  inspect(args: Call['arguments']): Promise<Inspection>;
}

export function gone(name: string): string {
  return `The tool ${name} is no longer available to this agent. Go on without it, or say what could not be done.`;
}

export function scopeOf({ agents, storage }: Project, { run, inputs, allow }: Setup): CallScope {
  const today = agents.get(run.agent)?.allow ?? { read: [], write: [], hosts: [], commands: [], databases: [] };
  return { run, inputs, allow: intersectAllow(allow, today), output: storage.output(run.key) };
}

export async function bind(project: Project, setup: Setup, recorded: RecordedTool): Promise<Bound | undefined> {
  const agent = project.agents.get(setup.run.agent);
  const found = agent && (await project.catalog.find(recorded.name, agent));
  if (!agent || !found) return undefined;
  const tool = setup.rehearsal ? rehearsedTool(project, setup, found) : found;
  const scope = scopeOf(project, setup);
  const setting = approvalSetting(project, agent, tool.name);
  return {
    tool,
    scope,
    plain: isPlainRead(recorded) && tool.effect === 'read' && !(setting ?? tool.approval),
    async inspect(args) {
      const today = await project.toolbox.inspect(tool, args, scope);
      if (today.kind === 'invalid') return today;
      const then = recorded.approval === 'depends' ? today.approval : recorded.approval;
      const effect = recorded.narrows && tool.effectOf ? today.effect : stricterEffect(recorded.effect, today.effect);
      return { ...today, effect, approval: then || (setting ?? today.approval) };
    },
  };
}

function isPlainRead({ effect, approval, control }: RecordedTool): boolean {
  return effect === 'read' && approval === false && !control;
}

export async function inspectRecorded(
  project: Project,
  setup: Setup,
  recorded: RecordedTool,
  args: Call['arguments'],
): Promise<Inspection> {
  if (recorded.control === 'load_tools') {
    const checked = await validate(recorded.parameters, args);
    return checked.ok
      ? { kind: 'valid', effect: 'read', approval: false }
      : { kind: 'invalid', message: checked.message };
  }
  const bound = await bind(project, setup, recorded);
  return bound ? bound.inspect(args) : { kind: 'invalid', message: gone(recorded.name) };
}

/** What the workflow must know of a call to order it and to ask for approval. Null for a plain read. */
export async function inspectCall(
  project: Project,
  setup: Setup,
  unlocked: string[],
  call: Call,
): Promise<Inspection | null> {
  const recorded = setup.tools.find(({ name }) => name === call.name);
  if (!recorded) {
    const names = offeredTools(setup, unlocked).map(({ name }) => name);
    const known = names.length > 0 ? `The tools are: ${names.join(', ')}.` : 'You have no tools: answer in text.';
    return {
      kind: 'invalid',
      message: `There is no tool "${call.name.slice(0, 100)}".${didYouMean(call.name, names)} ${known}`,
    };
  }
  if (isPlainRead(recorded)) return null;
  // A server that is down must not cost the model's reply. The call is inspected again before it runs.
  return inspectRecorded(project, setup, recorded, call.arguments).catch(
    (): Inspection => ({
      kind: 'valid',
      effect: recorded.effect,
      approval: recorded.approval !== false,
    }),
  );
}
