import { mask, maskEvent } from '../core/masking.js';
import type { PendingRequest } from '../core/requests.js';
import type { Approvers } from '../core/setup.js';
import type { Project } from '../project/project.js';
import { type Caller, refusalOf } from './access.js';
import type { OpenRequest } from './schemas.js';

export interface Asked {
  run: OpenRequest['run'];
  request: PendingRequest;
  rules?: Approvers;
}

/**
 * Adds today's approval rules of the agent that asks, which may be a sub-agent. They spare people a refusal; the run
 * itself has the last word, since it also knows the rules that held when it started.
 */
export async function withRules({ agents, storage }: Project, asked: Asked[]): Promise<Asked[]> {
  const ruled: Asked[] = [];
  for (const { run, request } of asked) {
    const asker = request.runId ? (await storage.index.run(request.runId))?.agent : run.agent;
    ruled.push({ run, request, rules: agents.get(asker ?? '')?.approval });
  }
  return ruled;
}

/** Whoever decides must see what will really be sent. For everybody else it is masked, as in the trace. */
export function showRequest({ agents }: Project, caller: Caller, asked: Asked): OpenRequest {
  const { run, request } = asked;
  const { id, agent, user, task } = run;
  const reveal = agents.get(agent)?.reveal;
  const refusal = refusalOf(caller, asked);
  return {
    run: { id, agent, user, task: task && mask(task, reveal).text },
    request: refusal ? maskEvent({ type: 'request', at: '', step: 0, request }, reveal).request : request,
    refusal,
  };
}
