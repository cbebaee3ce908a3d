// Any number of followers of a run share one history reader and one subscription to the model's words.
import type { RunClient } from '../core/client.js';
import type { RunEvent } from '../core/trace.js';

export interface Words {
  step: number;
  text: string;
}

export type FeedItem =
  /** `json` is the event, serialised once for all followers. */
  | { kind: 'event'; seq: number; json: string }
  /** The reply being written, from `offset` on. An offset of 0 starts a new reply. */
  | ({ kind: 'words'; offset: number } & Words);

export interface Feeds {
  /** Ends when the run does, or `signal` aborts. A slow follower holds up no other and makes nothing pile up. */
  follow(run: { id: string; key: string }, after: number, signal: AbortSignal): AsyncIterable<FeedItem>;
}

interface Sources {
  client: Pick<RunClient, 'events'>;
  streams: { subscribe(runId: string, listener: (words: Words) => void): () => void };
}

/** How much of a run's latest events is kept. A follower that is further behind reads the history for itself. */
const KEPT_CHARACTERS = 2 * 1024 * 1024;

function itemOf(event: RunEvent): FeedItem & { kind: 'event' } {
  return { kind: 'event', seq: event.seq, json: JSON.stringify(event) };
}

class Feed {
  followers = 0;
  outcome?: { kind: 'ended' } | { kind: 'failed'; error: unknown };
  private readonly kept = new Map<number, FeedItem & { kind: 'event' }>();
  private keptCharacters = 0;
  private lastSeq = 0;
  /** The reply being written. Each attempt at a reply is a new object. */
  private draft?: Words;
  private answeredStep = 0;
  private readonly sleepers = new Set<() => void>();
  private readonly stopped = new AbortController();

  constructor(
    private readonly id: string,
    private readonly sources: Sources,
  ) {
    void this.read();
  }

  stop(): void {
    this.stopped.abort();
  }

  private async read(): Promise<void> {
    const unsubscribe = this.sources.streams.subscribe(this.id, (words) => this.addWords(words));
    try {
      const options = { follow: true, signal: this.stopped.signal };
      for await (const event of this.sources.client.events(this.id, options)) this.addEvent(event);
      this.outcome = { kind: 'ended' };
    } catch (error) {
      this.outcome = { kind: 'failed', error };
    } finally {
      unsubscribe();
      this.wake();
    }
  }

  private addEvent(event: RunEvent): void {
    const item = itemOf(event);
    this.kept.set(item.seq, item);
    this.keptCharacters += item.json.length;
    this.lastSeq = item.seq;
    for (const [seq, old] of this.kept) {
      if (this.keptCharacters <= KEPT_CHARACTERS || old === item) break;
      this.kept.delete(seq);
      this.keptCharacters -= old.json.length;
    }
    if (event.type === 'model') this.answeredStep = event.step;
    const closesDraft = event.type === 'model' || event.type === 'fault' || event.type === 'ended';
    if (closesDraft && this.draft && this.draft.step <= event.step) this.draft = undefined;
    this.wake();
  }

  private addWords({ step, text }: Words): void {
    // Words travel apart from history, and may arrive after the reply that they belong to.
    if (step <= this.answeredStep) return;
    if (this.draft?.step === step) this.draft.text += text;
    else this.draft = { step, text };
    this.wake();
  }

  private wake(): void {
    for (const wake of this.sleepers) wake();
  }

  private changed(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.sleepers.delete(wake);
        signal.removeEventListener('abort', wake);
        resolve();
      };
      this.sleepers.add(wake);
      signal.addEventListener('abort', wake);
    });
  }

  async *follow(after: number, signal: AbortSignal): AsyncIterable<FeedItem> {
    let seq = after;
    let sent: { draft?: Words; length: number } = { length: 0 };
    while (!signal.aborted) {
      const next = this.kept.get(seq + 1);
      const { draft, lastSeq, outcome } = this;
      const from = sent.draft === draft ? sent.length : 0;
      if (next) {
        seq = next.seq;
        yield next;
      } else if (seq < lastSeq) {
        const before = seq;
        for await (const event of this.sources.client.events(this.id, { after: seq, signal })) {
          seq = event.seq;
          yield itemOf(event);
        }
        if (seq === before) return;
      } else if (outcome) {
        if (outcome.kind === 'failed') throw outcome.error;
        return;
      } else if (draft && draft.text.length > from) {
        sent = { draft, length: draft.text.length };
        yield { kind: 'words', step: draft.step, offset: from, text: draft.text.slice(from) };
      } else {
        await this.changed(signal);
      }
    }
  }
}

export function createFeeds(sources: Sources): Feeds {
  const feeds = new Map<string, Feed>();
  return {
    async *follow({ id, key }, after, signal) {
      let feed = feeds.get(key);
      if (!feed || feed.outcome?.kind === 'failed') {
        feed = new Feed(id, sources);
        feeds.set(key, feed);
      }
      feed.followers++;
      try {
        yield* feed.follow(after, signal);
      } finally {
        if (--feed.followers === 0) {
          feed.stop();
          if (feeds.get(key) === feed) feeds.delete(key);
        }
      }
    },
  };
}
