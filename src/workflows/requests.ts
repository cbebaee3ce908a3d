import { CancellationScope, uuid4 } from '@temporalio/workflow';
import type { Notification } from '../activities/notify.js';
import type { DecideReply, Decision, Identity, PendingRequest } from '../core/requests.js';
import type { ScriptedReply } from '../core/setup.js';
import { clip } from '../core/text.js';
import { announceRequests } from './announce.js';
import { decideForChild } from './controls/sub-agent.js';
import { causeOf, invoke } from './invoke.js';
import type { Slot, Verdict } from './progress.js';
import type { Run } from './run.js';
import { requestLine } from './status.js';

type Asking = Pick<PendingRequest, 'kind' | 'tool' | 'arguments' | 'question' | 'options' | 'diff'>;

/** Opens a request for a call, unless it is open already, and waits for the decision or the expiry. */
export async function ask(run: Run, slot: Slot, asking: Asking): Promise<Verdict> {
  if (!slot.request && !slot.verdict) open(run, slot, asking);
  const { request } = slot;
  if (request) {
    const at = request.expiresAt === null ? undefined : Date.parse(request.expiresAt);
    await run.wait({ summary: requestLine(request), until: () => !slot.request, at });
    // A decision that came in time still counts while it is being validated.
    await run.wait({ summary: 'Validating a decision', until: () => !slot.request || run.deciding === 0 });
    if (slot.request) close(run, slot, { action: 'expired' });
  }
  const verdict = slot.verdict ?? { action: 'expired' };
  slot.verdict = undefined;
  return verdict;
}

function open(run: Run, slot: Slot, asking: Asking): void {
  const now = Date.now();
  const said = run.progress.entries.at(-1)?.text;
  const request: PendingRequest = {
    id: uuid4().slice(0, 8),
    ...asking,
    step: run.progress.step,
    why: said ? clip(said, 1000) : undefined,
    openedAt: new Date(now).toISOString(),
    expiresAt: asking.kind === 'unknown-outcome' ? null : new Date(now + run.setup.approval.timeoutMs).toISOString(),
  };
  slot.request = request;
  run.note({ type: 'request', request }, requestLine(request));
  if (run.setup.rehearsal) {
    close(run, slot, scriptedDecision(run.setup.rehearsal.replies, request), 'self-declared');
    return;
  }
  notify(run, { type: 'request', request });
  announceRequests(run);
}

/** An eval waits for nobody: a request with no scripted reply is rejected. */
function scriptedDecision(replies: ScriptedReply[], { id, kind, tool }: PendingRequest): Decision {
  const at = replies.findIndex((reply) => misfit(kind, reply.action) === undefined && (reply.tool ?? tool) === tool);
  const [reply] = at === -1 ? [] : replies.splice(at, 1);
  const decided = { id, by: 'eval' };
  if (reply?.action === 'approve') return { ...decided, action: 'approve', arguments: reply.arguments };
  if (reply?.action === 'answer') return { ...decided, action: 'answer', text: reply.text ?? '' };
  return { ...decided, action: 'reject', reason: reply?.text ?? 'Nobody is available.' };
}

export function notify(run: Run, notification: Notification): void {
  if (!run.setup.notify) return;
  const retry = { initialInterval: 1000, maximumAttempts: notification.type === 'request' ? 8 : 4 };
  const send = (): Promise<void> =>
    invoke('notify', [run.setup.run, notification], { summary: 'Notify people', timeoutMs: 10_000, retry });
  run.detach(() => {
    if (notification.type !== 'request') return send();
    const scope = new CancellationScope();
    run.notifying.set(notification.request.id, scope);
    return scope.run(send);
  });
}

export function close(run: Run, slot: Slot, verdict: Verdict | { action: 'withdrawn' }, identity?: Identity): void {
  const { request } = slot;
  if (!request) return;
  const edited = verdict.action === 'approve' ? verdict.arguments : undefined;
  const decided =
    'by' in verdict
      ? { by: verdict.by, identity, text: verdict.action === 'answer' ? verdict.text : verdict.reason }
      : undefined;
  slot.request = undefined;
  if (verdict.action !== 'withdrawn') slot.verdict = verdict;
  const { id, tool } = request;
  run.notifying.get(id)?.cancel();
  run.notifying.delete(id);
  run.note(
    {
      type: 'decision',
      id,
      action: verdict.action,
      ...decided,
      tool,
      arguments: edited ?? request.arguments,
      edited: edited && true,
    },
    `${id}: ${verdict.action}${decided ? ` by ${decided.by}` : ''}`,
  );
  announceRequests(run, { id, action: verdict.action, by: decided?.by });
}

function misfit(kind: PendingRequest['kind'], action: Decision['action']): string | undefined {
  if (kind === 'approval' && action === 'answer') return 'An approval takes approve or reject, not answer.';
  if ((kind === 'question' || kind === 'handoff') && action === 'approve')
    return `A ${kind} takes answer or reject, not approve.`;
  return undefined;
}

/** Takes or refuses one decision. The caller passes decisions one at a time, so the first valid one wins. */
export async function decide(run: Run, decision: Decision): Promise<DecideReply> {
  const refuse = (reason: string): DecideReply => ({ accepted: false, reason });
  const slot = run.progress.slots.find((one) => one.request?.id === decision.id);
  if (!slot?.request) return decideForChild(run, decision);
  const { kind } = slot.request;
  const problem = misfit(kind, decision.action);
  if (problem) return refuse(problem);
  if (kind === 'unknown-outcome' && decision.action === 'approve' && decision.arguments) {
    return refuse('A call whose outcome is unknown can only run again with the same arguments.');
  }
  try {
    const input = { ...run.setupRef, kind, tool: slot.call.name, decision };
    const vetted = await run.track(
      invoke('checkDecision', [input], { summary: `Check the decision on ${decision.id}`, timeoutMs: 30_000 }),
    );
    if (!vetted.ok) return { accepted: false, reason: vetted.reason, field: vetted.field };
    if (slot.request?.id !== decision.id) return refuse(`Request ${decision.id} is no longer open.`);
    close(run, slot, decision, vetted.identity);
    return { accepted: true };
  } catch (error) {
    return refuse(`The decision could not be checked, so send it again: ${causeOf(error)}`);
  }
}
