import { getExternalWorkflowHandle, setCurrentDetails, upsertMemo, upsertSearchAttributes } from '@temporalio/workflow';
import { AGENT_ATTRIBUTE, CHILD_SIGNAL, type ChildReport, STATE_ATTRIBUTE } from '../core/protocol.js';
import type { PendingRequest } from '../core/requests.js';
import { clip, fence } from '../core/text.js';
import type { Run } from './run.js';
import { pendingOf, stateOf } from './status.js';

/** Shows a change of state in lists, the trace and Temporal's UI. It does nothing on a step that waits for nothing. */
export function announce(run: Run): void {
  const { state, detail } = stateOf(run);
  const before = run.announced;
  if (state === before) return;
  run.announced = state;
  const { agent } = run.setup.run;
  if (run.setup.searchable) {
    upsertSearchAttributes([
      { key: { name: AGENT_ATTRIBUTE, type: 'KEYWORD' }, value: agent },
      { key: { name: STATE_ATTRIBUTE, type: 'KEYWORD' }, value: state },
    ]);
  } else if (!run.result) {
    upsertMemo({ [AGENT_ATTRIBUTE]: agent, [STATE_ATTRIBUTE]: state });
  }
  if ((before ?? 'running') !== state && !run.result) run.note({ type: 'state', state, detail }, `Now ${state}`);
}

function describe({ id, kind, tool, question, arguments: args }: PendingRequest): string {
  const signal = kind === 'question' || kind === 'handoff' ? 'answer' : 'approve';
  const payload = { id, by: 'YOUR NAME', ...(signal === 'answer' && { text: '…' }) };
  const asked = [question, tool && `${tool} ${JSON.stringify(args, null, 2)}`].filter(Boolean).join('\n\n');
  return `**${kind} ${id}**\n\n${fence(clip(asked, 2000))}\n\nSend the signal \`${signal}\` or \`reject\` with \`${JSON.stringify(payload)}\``;
}

export function reportToParent(run: Run, extra: Pick<ChildReport, 'refused' | 'closed' | 'result'> = {}): void {
  const { parent, run: self } = run.setup;
  if (parent === undefined) return;
  const pending = pendingOf(run).map((request) => ({ runId: self.id, ...request }));
  const report: ChildReport = { runId: self.id, pending, ...extra };
  run.detach(() => getExternalWorkflowHandle(parent).signal(CHILD_SIGNAL, report));
}

/** Call after a request has opened or closed. */
export function announceRequests(run: Run, closed?: ChildReport['closed']): void {
  setCurrentDetails(pendingOf(run).slice(0, 8).map(describe).join('\n\n'));
  reportToParent(run, { closed });
  announce(run);
}
