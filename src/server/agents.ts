import type { Agent } from '../project/agent.js';
import type { Project } from '../project/project.js';
import { templateInputs } from '../project/task.js';
import type { AgentList } from './schemas.js';

export function goalOf({ task }: Agent): string | undefined {
  return typeof task === 'string' ? task : task?.goal;
}

/** What a form or a tool's schema needs to know of each agent. Instructions are not part of it. */
export function describeAgents({ agents }: Project): AgentList['agents'] {
  return [...agents.values()].map((agent) => ({
    name: agent.name,
    description: agent.description,
    goal: goalOf(agent),
    inputs: templateInputs(agent).map((name) => ({ name, default: agent.inputs[name] ?? undefined })),
  }));
}
