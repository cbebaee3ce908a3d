// Everything that can be told from a run's history alone: its trace, its status, and what the model was sent.
import { RunError } from './errors.js';
import { isRecord } from './json.js';
import type { ModelRequest } from './model.js';
import { progressNote } from './notices.js';
import { eventsOf } from './record-events.js';
import type { Inherited, ModelInput, Recorded } from './records.js';
import type { PendingRequest } from './requests.js';
import type { RunResult, RunStatus } from './run.js';
import { offeredTools, type Setup } from './setup.js';
import type { RunEvent, TraceEvent } from './trace.js';
import type { Entry } from './transcript.js';
import { addTokens, noUsage, type Usage } from './usage.js';

/** What a run ends its workflow with. `closing` is the rest of its last status, which earlier releases left out. */
export type Ending = RunResult & { closing?: Pick<RunStatus, 'agent' | 'user' | 'step' | 'note' | 'plan' | 'ignored'> };

/** The part of the state that a run continues as new with, and that its status needs. */
export interface Carried extends Pick<RunStatus, 'step' | 'usage' | 'plan' | 'ignored'> {
  slots: { request?: PendingRequest; wakeAt?: number }[];
  callCounts: Record<string, number>;
  paused: boolean;
  listening: boolean;
}

export type HistoryItem = {
  at: string;
} /** `carried` stands for the earlier histories of a chain, when the reading starts after them. */ & (
  | { kind: 'input'; input: unknown; carried?: Carried }
  /** `input` is kept for the activities that name a transcript. */
  | { kind: 'record'; record: Recorded; input?: ModelInput }
  /** Attempts that Temporal itself made again. */
  | { kind: 'lost'; of: 'model' | 'tool'; name: string; attempts: number; message: string }
  | { kind: 'end'; result: RunResult }
);

export type History = AsyncIterable<HistoryItem> | Iterable<HistoryItem>;

function withEvent(usage: Usage, event: TraceEvent): Usage {
  const total = 'usage' in event && event.usage ? addTokens(usage, event.usage) : usage;
  if (event.type === 'model') return { ...total, steps: total.steps + 1 };
  if (event.type === 'tool') return { ...total, toolCalls: total.toolCalls + 1 };
  return event.type === 'ended' ? event.result.usage : total;
}

/** The trace, unmasked. It always closes with one `ended` event once the run has ended. */
export async function* traceOf(runId: string, history: History): AsyncIterable<RunEvent> {
  let [seq, step, usage] = [0, 0, noUsage()];
  let noted: RunResult | undefined;
  for await (const item of history) {
    const { at } = item;
    let events: TraceEvent[] = [];
    if (item.kind === 'input' && item.carried) ({ step, usage } = item.carried);
    if (item.kind === 'record') events = eventsOf(item.record, at);
    if (item.kind === 'lost') {
      const { of, name, attempts: attempt, message } = item;
      events = [
        { type: 'fault', at, step: of === 'model' ? step + 1 : step, of, name, kind: 'transient', attempt, message },
      ];
    }
    if (item.kind === 'end') {
      // A terminated run leaves no result, but it spent what it spent.
      const result = noted ?? (item.result.reason === 'terminated' ? { ...item.result, usage } : item.result);
      events = [{ type: 'ended', at, step, result }];
    }
    for (const event of events) {
      if (event.type === 'started' || event.type === 'model') step = event.step;
      usage = withEvent(usage, event);
      // A cancelled run notes its result a little before it closes.
      if (event.type === 'ended' && item.kind !== 'end') noted = event.result;
      else yield { ...event, runId, seq: ++seq };
    }
  }
}

function carriedStatus({ step, usage, plan, ignored, slots, paused, listening }: Carried): Partial<RunStatus> {
  const pending = slots.flatMap((slot) => slot.request ?? []);
  const waits = listening || slots.some((slot) => slot.request ?? slot.wakeAt);
  return { step, usage, plan, ignored, pending, state: paused ? 'paused' : waits ? 'waiting' : 'running' };
}

/** A run's status for when no worker can be asked. */
export async function statusFrom(runId: string, historyOf: (id: string) => History): Promise<RunStatus> {
  const status: RunStatus = {
    agent: '',
    state: 'pending',
    step: 0,
    pending: [],
    usage: noUsage(),
    note: '',
    ignored: [],
  };
  const calls: Record<string, number> = {};
  const children = new Map<string, string>();
  async function* named(): AsyncIterable<HistoryItem> {
    let stateIsCarried = false;
    for await (const item of historyOf(runId)) {
      // A worker that takes a continued run notes its state again, unless that is `running`.
      if (stateIsCarried) status.state = 'running';
      stateIsCarried = item.kind === 'input' && item.carried !== undefined;
      const { agent, user } =
        item.kind === 'input' && isRecord(item.input) ? item.input : ({} as Record<string, unknown>);
      if (typeof agent === 'string')
        Object.assign(status, { agent, user: typeof user === 'string' ? user : undefined });
      if (item.kind === 'input' && item.carried) {
        Object.assign(status, carriedStatus(item.carried));
        Object.assign(calls, item.carried.callCounts);
      }
      yield item;
    }
  }
  for await (const event of traceOf(runId, named())) {
    status.usage = withEvent(status.usage, event);
    if (event.type === 'started') Object.assign(status, { state: 'running', step: event.step, user: event.user });
    else if (event.type === 'model') status.step = event.step;
    else if (event.type === 'tool') {
      children.delete(event.callId);
      if (event.ok) calls[event.tool] = (calls[event.tool] ?? 0) + 1;
    } else if (event.type === 'request') status.pending.push(event.request);
    else if (event.type === 'decision') status.pending = status.pending.filter(({ id }) => id !== event.id);
    else if (event.type === 'state') Object.assign(status, { state: event.state, detail: event.detail });
    else if (event.type === 'child') children.set(event.callId, event.childId);
    else if (event.type === 'plan') status.plan = event.plan;
    else if (event.type === 'ended') {
      const { result } = event;
      Object.assign(status, { state: result.status, detail: result.message, pending: [], result });
    }
  }
  for (const childId of status.result ? [] : children.values()) {
    const child = await statusFrom(childId, historyOf).catch(() => undefined);
    for (const request of child?.pending ?? []) status.pending.push({ runId: childId, ...request });
  }
  const note = progressNote(
    calls,
    status.result ? undefined : status.plan,
    status.result ? 'nothing' : (status.detail ?? 'a worker takes the run'),
  );
  return { ...status, note };
}

export interface Replayed extends Inherited {
  setup: Setup;
  entries: Entry[];
  /** The model that answered at the step that was asked for. */
  model?: string;
}

/** The run as it stood when the model was asked for `step`, or at its end when it never was. */
async function replayTo(history: History, step: number): Promise<Replayed | undefined> {
  let run: Replayed | undefined;
  const results = new Map<string, Entry>();
  for await (const item of history) {
    if (item.kind !== 'record') continue;
    const { record, input } = item;
    if (record.type === 'resolved')
      run = {
        step: 0,
        unlocked: [],
        files: [],
        ...record.inherited,
        setup: record.setup,
        entries: [...record.entries],
      };
    if (!run) continue;
    if (input) {
      run.entries.splice(
        input.count,
        Infinity,
        ...input.tail.flatMap((one) => (typeof one === 'string' ? (results.get(one) ?? []) : one)),
      );
      run.unlocked = input.unlocked ?? run.unlocked;
    }
    if (record.type === 'result') {
      results.set(record.hash, record.entry);
      run.files = record.files ?? run.files;
    } else if (record.type === 'noted') {
      for (const event of record.events) if (event.type === 'plan') run.plan = event.plan;
    } else if (record.type === 'compacted') {
      run.entries.splice(record.from, record.to - record.from, record.entry);
      run.archive = record.archive;
      results.clear();
    } else if (record.type === 'reply' || record.type === 'mistake' || record.type === 'refusal') {
      if (record.step === step) return { ...run, model: record.model };
      run.step = record.step;
      if (record.type !== 'reply') continue;
      run.entries.push(record.entry);
      results.clear();
    }
  }
  if (!run) return undefined;
  // The results of the last step, which no later request has named.
  const asked = run.entries.at(-1);
  for (const { id, name } of asked?.role === 'assistant' ? asked.calls : []) {
    const result = [...results.values()].find((entry) => entry.role === 'tool' && entry.callId === id);
    run.entries.push(
      result ?? {
        role: 'tool',
        step: run.step,
        callId: id,
        tool: name,
        ok: false,
        text: 'This call had not ended when the run was forked, and may or may not have taken effect.',
      },
    );
  }
  return run;
}

function noSuchStep(step: number, run: Replayed | undefined): RunError {
  return new RunError('invalid', `The run has no step ${step}. It has taken ${run?.step ?? 0}.`);
}

export async function promptFrom(history: History, step: number): Promise<ModelRequest & { model: string }> {
  const run = await replayTo(history, step);
  if (run?.model === undefined) throw noSuchStep(step, run);
  const { setup, entries, unlocked, model } = run;
  const tools = offeredTools(setup, unlocked).map(({ name, description, parameters }) => ({
    name,
    description,
    parameters,
  }));
  return { model, step, instructions: setup.instructions, entries, tools, parallelCalls: setup.parallelCalls };
}

/** The run once `step` and its calls were done. Step 0 is the task alone. */
export async function forkPointFrom(history: History, step: number): Promise<Replayed> {
  const run = await replayTo(history, step + 1);
  if (run?.step !== step) throw noSuchStep(step, run);
  return run;
}
