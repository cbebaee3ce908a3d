// No handler here throws: that would fail the workflow task and leave the run stuck.
import { defineQuery, defineSignal, defineUpdate, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { firstBytes, jsonBytes } from '../core/compaction.js';
import { isRecord, isTooDeep, MAX_DEPTH } from '../core/json.js';
import { CHILD_SIGNAL, type ChildReport, SETUP_QUERY, TRANSCRIPT_QUERY } from '../core/protocol.js';
import type { DecideReply, Decision } from '../core/requests.js';
import type { RunStatus } from '../core/run.js';
import type { Setup } from '../core/setup.js';
import { type Parsed, parseDecision, parseMessage } from '../core/signals.js';
import { clip } from '../core/text.js';
import type { Entry } from '../core/transcript.js';
import { announce, announceRequests, reportToParent } from './announce.js';
import { decide } from './requests.js';
import type { Run } from './run.js';
import { pendingOf, statusOf } from './status.js';

const IGNORED_KEPT = 10;
const MAX_DECISIONS_QUEUED = 256;
const MAX_INBOX_MESSAGES = 100;
const MAX_INBOX_BYTES = 128 * 1024;
const PAGE_BYTES = 512 * 1024;

/** Until the agent is resolved. Signals need no handler yet, since Temporal holds them back. */
export function listenEarly(status: () => RunStatus): void {
  setHandler(defineQuery<RunStatus>('status'), status);
  setHandler(defineUpdate<DecideReply>('decide'), () => ({ accepted: false, reason: 'The run has no open request.' }));
}

export function listen(run: Run): void {
  setHandler(defineQuery<RunStatus>('status'), () => statusOf(run), { description: 'State, open requests and usage' });
  setHandler(defineQuery<Setup>(SETUP_QUERY), () => run.setup);
  setHandler(defineQuery<Entry[], [number, number]>(TRANSCRIPT_QUERY), (from, to) =>
    firstBytes(run.progress.entries.slice(from, to), PAGE_BYTES),
  );
  listenForDecisions(run);
  listenForSteering(run);
  setHandler(defineSignal<[unknown]>(CHILD_SIGNAL), (report) => {
    if (
      !isRecord(report) ||
      isTooDeep(report, 2 * MAX_DEPTH) ||
      !run.children.has(String(report.runId)) ||
      !Array.isArray(report.pending)
    )
      return;
    const taken = { ...(report as unknown as ChildReport), pending: report.pending.filter(isRecord) as never };
    run.children.set(taken.runId, taken);
    for (const heard of run.passedOn) heard(taken);
    announceRequests(run, taken.closed);
  });
  setDefaultSignalHandler((name) =>
    ignore(run, name, 'No such signal. Use approve, reject, answer, say, pause, resume or end.'),
  );
}

function ignore(run: Run, signal: string, reason: string): void {
  const ignored = { signal: clip(signal, 60), reason: clip(reason, 500), at: new Date().toISOString() };
  run.progress.ignored = [...run.progress.ignored, ignored].slice(-IGNORED_KEPT);
}

function listenForDecisions(run: Run): void {
  const turns = new Map<string, Promise<DecideReply>>();

  /** Decisions on one request take turns, in the order they came. */
  const take = async (parsed: Parsed<Decision>): Promise<DecideReply> => {
    if (!parsed.ok) return { accepted: false, reason: parsed.reason };
    const { id } = parsed.value;
    const request = pendingOf(run).find((open) => open.id === id);
    // When no worker was up at the expiry, a later decision is handled before the timer.
    if (request?.expiresAt && Date.parse(request.expiresAt) <= Date.now())
      return { accepted: false, reason: `Request ${id} has expired.` };
    if (!request) {
      return { accepted: false, reason: `No open request has the id ${id}. It may have been decided already.` };
    }
    if (run.deciding >= MAX_DECISIONS_QUEUED)
      return { accepted: false, reason: 'Too many decisions at once. Send it again.' };
    run.deciding += 1;
    const turn = Promise.resolve(turns.get(id)).then(() => decide(run, parsed.value));
    turns.set(id, turn);
    const reply = await turn;
    if (turns.get(id) === turn) turns.delete(id);
    run.deciding -= 1;
    if (!reply.accepted) reportToParent(run, { refused: { id, reason: reply.reason } });
    return reply;
  };

  setHandler(defineUpdate<DecideReply, [unknown]>('decide'), (payload) => take(parseDecision(payload)), {
    description: '{action, id, by, ...} as the signals, with an immediate yes or no',
  });
  const shapes = { approve: '{id, by, arguments?}', reject: '{id, by, reason?}', answer: '{id, by, text}' };
  for (const action of ['approve', 'reject', 'answer'] as const) {
    const handler = async (payload: unknown): Promise<void> => {
      const reply = await take(parseDecision(payload, action));
      if (!reply.accepted) ignore(run, action, reply.reason);
    };
    setHandler(defineSignal<[unknown]>(action), handler, { description: shapes[action] });
  }
}

function listenForSteering(run: Run): void {
  const { progress } = run;
  const say = (payload: unknown): void => {
    const parsed = parseMessage(payload);
    const refusal = !parsed.ok
      ? parsed.reason
      : run.result
        ? 'The run has ended.'
        : (progress.inbox.length >= MAX_INBOX_MESSAGES ||
            jsonBytes([...progress.inbox, parsed.value]) > MAX_INBOX_BYTES) &&
          'Too many messages wait for the next step (100, or 128 KB).';
    if (refusal) ignore(run, 'say', refusal);
    else if (parsed.ok) {
      progress.inbox.push(parsed.value);
      run.note({ type: 'said', ...parsed.value }, `Message from ${parsed.value.by ?? 'a person'}`);
    }
  };
  setHandler(defineSignal<[unknown]>('say'), say, { description: '{text, by?}' });

  const setPaused = (signal: string, paused: boolean, already: string): void => {
    if (progress.paused === paused) ignore(run, signal, already);
    progress.paused = paused;
    announce(run);
  };
  setHandler(defineSignal('pause'), () => setPaused('pause', true, 'The run is paused already.'));
  setHandler(defineSignal('resume'), () => setPaused('resume', false, 'The run is not paused.'));
  setHandler(defineSignal('end'), () => {
    if (run.setup.chat) progress.chatEnded = true;
    else ignore(run, 'end', 'Only a chat can be ended. Cancel the run to stop it.');
  });
}
