// What a project's own files get from `import ... from 'errand'`, whether or not the package is installed there.
import type { AgentDefinition } from './agent.js';

export { z } from 'zod';
export { defineTool } from '../tools/definition.js';
export { FatalError, RetryableError, ToolError } from '../tools/errors.js';
export { readDocument } from '../tools/files/document.js';

/** Adds types and nothing else. */
export function defineAgent<Definition extends AgentDefinition>(
  agent: Definition & Record<Exclude<keyof Definition, keyof AgentDefinition>, never>,
): Definition {
  return agent;
}
