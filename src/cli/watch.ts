import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunError } from '../core/errors.js';
import type { PendingRequest } from '../core/requests.js';
import type { RunResult } from '../core/run.js';
import { messageOf } from '../core/text.js';
import type { RunEvent } from '../core/trace.js';
import type { ErrandClient } from '../starter.js';
import { Progress } from './progress.js';
import type { Session } from './session.js';
import { showChoices, showRequest } from './show/request.js';
import { inline, isInteractive, paint } from './terminal.js';

const NO_WORKER_MS = 5000;
const CHILD_START_MS = 100;

export type Turn =
  | { kind: 'ended'; result: RunResult }
  | { kind: 'answered'; text: string }
  /** `waiting`: for a person or a timer, and not for a worker. */
  | { kind: 'interrupted'; waiting: boolean };

interface Place {
  id: string;
  depth: number;
  /** The last event that is not to be shown. */
  after?: number;
}

/** A parent tells of a sub-agent a moment before Temporal has started it. */
function isNotStarted(error: unknown): boolean {
  return error instanceof RunError && error.code === 'not_found';
}

/** Follows one run and its sub-agents: shows progress, and puts its requests to the person at the terminal. */
export class Watch {
  readonly progress = new Progress();
  private readonly open = new Map<string, PendingRequest>();
  private readonly turns: Turn[] = [];
  private readonly changes = new EventEmitter();
  private readonly closing = new AbortController();
  private asking?: { id: string; abort: AbortController };
  private waiting = false;
  private isChat = false;
  private ownWords?: string;
  private failure?: unknown;

  constructor(
    private readonly session: Session,
    private readonly client: ErrandClient,
    private readonly id: string,
  ) {}

  /** `past` is what happened before this command joined. It is not shown again, but for requests that are still open. */
  async start(past: RunEvent[]): Promise<void> {
    const runs = await this.catchUp(this.id, 0, past);
    for (const request of this.open.values()) {
      this.progress.line(showRequest(request));
      this.offer(request);
    }
    this.session.interruption.signal.addEventListener('abort', () => this.changes.emit('change'));
    for (const { id, depth, after } of runs) this.read(id, depth, after);
    if (past.length === 0) {
      const queue = inline(this.session.taskQueue);
      const words = `No worker has taken the run yet. Start one on task queue ${queue}: ${this.session.hint('worker')}`;
      const timer = setTimeout(() => this.progress.line(words), NO_WORKER_MS);
      this.changes.once('change', () => clearTimeout(timer));
    }
    if (!this.session.hasProject) return;
    const { storage } = await this.session.project();
    const unsubscribe = storage.streams.subscribe(this.id, ({ step, text }) => this.progress.token(step, text));
    this.closing.signal.addEventListener('abort', unsubscribe);
  }

  /** Waits for the run's end, a chat's next answer or Ctrl-C. */
  async next(): Promise<Turn> {
    for (;;) {
      if (this.failure) throw this.failure;
      const turn = this.turns.shift();
      if (turn) {
        this.progress.endLine();
        return turn;
      }
      if (this.session.interruption.signal.aborted)
        return { kind: 'interrupted', waiting: this.waiting || this.open.size > 0 };
      const [request] = isInteractive() ? this.open.values() : [];
      await (request ? this.ask(request) : once(this.changes, 'change'));
    }
  }

  /** Sends the person's words, which their terminal already shows. */
  say(text: string, by: string): Promise<void> {
    this.ownWords = text;
    return this.client.say(this.id, text, by);
  }

  close(): void {
    this.closing.abort();
    this.progress.close();
  }

  /** Takes in the past of a run and of its sub-agents that have not ended, and says where to read on in each. */
  private async catchUp(id: string, depth: number, past: RunEvent[]): Promise<Place[]> {
    const children = new Map<string, string>();
    for (const event of past) {
      this.track(event, depth);
      if (event.type === 'child') children.set(event.callId, event.childId);
      if (event.type === 'tool') children.delete(event.callId);
    }
    const places: Place[] = [{ id, depth, after: past.at(-1)?.seq }];
    for (const childId of children.values()) {
      const events: RunEvent[] = [];
      try {
        for await (const event of this.client.events(childId)) events.push(event);
      } catch (error) {
        if (!isNotStarted(error)) throw error;
      }
      places.push(...(await this.catchUp(childId, depth + 1, events)));
    }
    return places;
  }

  private read(id: string, depth: number, after?: number): void {
    const reading = async (): Promise<void> => {
      for await (const event of this.client.events(id, { follow: true, after, signal: this.closing.signal })) {
        this.take(event, depth);
        this.changes.emit('change');
      }
    };
    reading().catch((error) => {
      if (this.closing.signal.aborted) return;
      if (depth > 0 && isNotStarted(error)) return void sleep(CHILD_START_MS).then(() => this.read(id, depth, after));
      if (depth === 0) this.failure = error;
      else this.progress.line(paint('dim', inline(`  • no progress from ${id}: ${messageOf(error)}`)));
      this.asking?.abort.abort();
      this.changes.emit('change');
    });
  }

  private take(event: RunEvent, depth: number): void {
    if (event.type === 'child') this.read(event.childId, depth + 1);
    // A request says for itself what the run waits for.
    const isRepeat =
      event.type === 'ended' ||
      (event.type === 'said' && event.text === this.ownWords) ||
      (event.type === 'state' && event.state === 'waiting' && (this.open.size > 0 || this.isChat));
    if (!isRepeat) this.progress.event(event, depth);
    this.track(event, depth);
    if (event.type === 'request') this.offer(event.request);
    if (depth === 0 && event.type === 'answer') this.turns.push({ kind: 'answered', text: event.text });
    if (depth === 0 && event.type === 'ended') this.turns.push({ kind: 'ended', result: event.result });
    if (this.asking && !this.open.has(this.asking.id)) this.asking.abort.abort();
  }

  /** A sub-agent's requests are in its own history alone. */
  private track(event: RunEvent, depth: number): void {
    const runId = depth > 0 ? event.runId : undefined;
    if (event.type === 'request') this.open.set(event.request.id, { ...event.request, runId });
    if (event.type === 'decision') this.open.delete(event.id);
    if (event.type === 'ended') {
      for (const request of this.open.values())
        if (depth === 0 || request.runId === runId) this.open.delete(request.id);
    }
    if (depth > 0) return;
    if (event.type === 'started') this.isChat = event.chat ?? false;
    if (event.type === 'state') this.waiting = event.state === 'waiting' || event.state === 'paused';
  }

  private offer(request: PendingRequest): void {
    if (!isInteractive()) this.progress.line(showChoices(this.session, this.id, request));
  }

  private async ask(shown: PendingRequest): Promise<void> {
    const owner = shown.runId ?? this.id;
    // Events are masked. Whoever decides must see, and edit, what will really be sent.
    const [{ askDecision }, { pending }] = await Promise.all([import('./prompts.js'), this.client.status(owner)]);
    const request = pending.find(({ id }) => id === shown.id);
    if (!request) this.open.delete(shown.id);
    if (!request || !this.open.has(request.id)) return;
    if (JSON.stringify(request.arguments) !== JSON.stringify(shown.arguments)) this.progress.line(showRequest(request));
    const abort = new AbortController();
    this.asking = { id: request.id, abort };
    const signal = AbortSignal.any([abort.signal, this.session.interruption.signal]);
    const decision = await this.progress.hold(() => askDecision(request, signal));
    this.asking = undefined;
    if (!decision) {
      if (!signal.aborted) this.session.interruption.raise();
      return;
    }
    const reply = await this.client
      .decide(owner, decision)
      .catch((error) => ({ accepted: false as const, reason: messageOf(error) }));
    if (reply.accepted) this.open.delete(request.id);
    else this.progress.line(paint('red', `  Not accepted: ${inline(reply.reason)}`));
  }
}
