import { progressNote } from '../core/notices.js';
import type { PendingRequest } from '../core/requests.js';
import type { RunState, RunStatus } from '../core/run.js';
import type { Run } from './run.js';

/** The run's own open requests and those of its sub-agents. */
export function pendingOf(run: Run): PendingRequest[] {
  const own = run.progress.slots.flatMap((slot) => slot.request ?? []);
  return [...own, ...[...run.children.values()].flatMap((child) => child.pending)];
}

export function stateOf(run: Run): { state: RunState; detail?: string } {
  const { paused, retrying, slots } = run.progress;
  if (run.result) return { state: run.result.status, detail: run.result.message };
  if (paused) return { state: 'paused' };
  const waits = [...run.waits];
  const request = pendingOf(run)[0];
  if (request) return { state: 'waiting', detail: requestLine(request) };
  const idle = waits.find((wait) => wait.idle);
  if (idle) return { state: 'waiting', detail: idle.summary };
  const failing = retrying ?? slots.find((slot) => slot.attempt > 1 && !slot.ended)?.call.name.concat(' failed');
  return failing
    ? { state: 'retrying', detail: failing }
    : { state: 'running', detail: waits.find((wait) => !wait.until)?.summary };
}

export function requestLine({ kind, tool, id }: PendingRequest): string {
  const what = {
    approval: `Approve ${tool}?`,
    question: 'Question for a person',
    handoff: 'Handed to a person',
    'unknown-outcome': `Did ${tool} take effect?`,
  };
  return `${what[kind]} (${id})`;
}

export function noteOf(run: Run): string {
  const { callCounts, plan, slots, listening } = run.progress;
  const calls = slots.filter((slot) => !slot.ended).map((slot) => slot.call.name);
  const idle = run.result
    ? 'nothing'
    : listening
      ? 'a message from a person'
      : 'whatever the goal still needs, then the answer';
  return progressNote(callCounts, run.result ? undefined : plan, [...new Set(calls)].join(', ') || idle);
}

export function statusOf(run: Run): RunStatus {
  const { step, usage, plan, ignored } = run.progress;
  const { agent, user } = run.setup.run;
  return {
    agent,
    user,
    ...stateOf(run),
    step,
    pending: pendingOf(run),
    usage,
    note: noteOf(run),
    plan,
    ignored,
    result: run.result,
  };
}
