import { EventEmitter, once } from 'node:events';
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

export type Turn =
  | { kind: 'ended'; result: RunResult }
  | { kind: 'answered'; text: string }
  /** `waiting`: for a person or a timer, and not for a worker. */
  | { kind: 'interrupted'; waiting: boolean };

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
  async start(past: RunEvent[], withTokens: boolean): Promise<void> {
    for (const event of past) this.track(event);
    for (const request of this.open.values()) {
      this.progress.line(showRequest(request));
      this.offer(request);
    }
    const done = new Set(past.flatMap((event) => (event.type === 'tool' ? [event.callId] : [])));
    for (const event of past) if (event.type === 'child' && !done.has(event.callId)) this.read(event.childId, 1);
    this.session.interrupted.addEventListener('abort', () => this.changes.emit('change'));
    this.read(this.id, 0, past.at(-1)?.seq);
    if (past.length === 0) {
      const queue = inline(this.session.taskQueue);
      const words = `No worker has taken the run yet. Start one on task queue ${queue}: ${this.session.hint('worker')}`;
      const timer = setTimeout(() => this.progress.line(words), NO_WORKER_MS);
      this.changes.once('change', () => clearTimeout(timer));
    }
    if (!withTokens) return;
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
      if (this.session.interrupted.aborted) return { kind: 'interrupted', waiting: this.waiting || this.open.size > 0 };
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

  private read(id: string, depth: number, after?: number): void {
    const reading = async (): Promise<void> => {
      for await (const event of this.client.events(id, { follow: true, after, signal: this.closing.signal })) {
        this.take(event, depth);
        this.changes.emit('change');
      }
    };
    reading().catch((error) => {
      if (this.closing.signal.aborted) return;
      if (depth === 0) this.failure = error;
      else this.progress.line(paint('dim', inline(`  • no progress from ${id}: ${messageOf(error)}`)));
      this.asking?.abort.abort();
      this.changes.emit('change');
    });
  }

  private take(event: RunEvent, depth: number): void {
    if (event.type === 'child') this.read(event.childId, depth + 1);
    // The top run carries its sub-agents' requests, and a request says for itself what the run waits for.
    const isRepeat =
      event.type === 'ended' ||
      (event.type === 'said' && event.text === this.ownWords) ||
      (depth > 0 && (event.type === 'request' || event.type === 'decision')) ||
      (event.type === 'state' && event.state === 'waiting' && (this.open.size > 0 || this.isChat));
    if (!isRepeat) this.progress.event(event, depth);
    if (depth > 0) return;
    this.track(event);
    if (event.type === 'request') this.offer(event.request);
    if (event.type === 'answer') this.turns.push({ kind: 'answered', text: event.text });
    if (event.type === 'ended') this.turns.push({ kind: 'ended', result: event.result });
    if (this.asking && (event.type === 'ended' || !this.open.has(this.asking.id))) this.asking.abort.abort();
  }

  private track(event: RunEvent): void {
    if (event.type === 'started') this.isChat = event.chat ?? false;
    if (event.type === 'request') this.open.set(event.request.id, event.request);
    if (event.type === 'decision') this.open.delete(event.id);
    if (event.type === 'state') this.waiting = event.state === 'waiting' || event.state === 'paused';
  }

  private offer(request: PendingRequest): void {
    if (!isInteractive()) this.progress.line(showChoices(this.session, this.id, request));
  }

  private async ask(request: PendingRequest): Promise<void> {
    const { askDecision } = await import('./prompts.js');
    if (!this.open.has(request.id)) return;
    const abort = new AbortController();
    this.asking = { id: request.id, abort };
    const signal = AbortSignal.any([abort.signal, this.session.interrupted]);
    const decision = await this.progress.hold(() => askDecision(request, signal));
    this.asking = undefined;
    if (!decision) {
      if (!signal.aborted) this.session.interrupt();
      return;
    }
    const reply = await this.client
      .decide(this.id, decision)
      .catch((error) => ({ accepted: false as const, reason: messageOf(error) }));
    if (reply.accepted) this.open.delete(request.id);
    else this.progress.line(paint('red', `  Not accepted: ${inline(reply.reason)}`));
  }
}
