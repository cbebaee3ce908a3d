import { ConfigError } from '../core/errors.js';
import type { ModelOutcome } from '../core/model.js';
import type { Rehearsal, Setup } from '../core/setup.js';
import type { Project } from '../project/project.js';
import type { ParsedInput } from '../project/task.js';
import type { ToolDefinition } from '../tools/definition.js';

export async function rehearse(
  _project: Project,
  input: ParsedInput,
): Promise<{ input: ParsedInput; rehearsal?: Rehearsal }> {
  throw new ConfigError(`There is no eval suite "${input.eval?.suite}".`);
}

export function rehearsedTool(_project: Project, _setup: Setup, tool: ToolDefinition): ToolDefinition {
  return tool;
}

export async function recordedReply(
  _project: Project,
  _setup: Setup,
  _step: number,
): Promise<ModelOutcome | undefined> {
  return undefined;
}
