import { createParser } from 'eventsource-parser';
import { useEffect, useState } from 'preact/hooks';
import type { RunEvent } from '../../src/core/trace.js';
import { path, Refusal, send } from './api.js';

export interface Followed {
  events: RunEvent[];
  /** The reply that the model is writing. */
  draft?: { step: number; text: string };
  link: 'connecting' | 'live' | 'lost' | 'closed';
}

const RETRY_MS = 700;

/** `EventSource` cannot send a token, so this reads the stream itself and resumes it after any break. */
async function follow(id: string, signal: AbortSignal, show: (followed: Followed) => void): Promise<void> {
  const state: Followed = { events: [], link: 'connecting' };
  const isClosed = (): boolean => state.link === 'closed' || signal.aborted;
  const parser = createParser({
    onEvent({ event, data }) {
      const value = JSON.parse(data);
      if (event === 'end') state.link = 'closed';
      if (event === 'text') {
        state.draft = { step: value.step, text: (state.draft?.text ?? '').slice(0, value.offset) + value.text };
      }
      if (event !== 'trace') return;
      state.events.push(value);
      if (['model', 'fault', 'ended'].includes(value.type) && value.step >= (state.draft?.step ?? 0)) {
        state.draft = undefined;
      }
    },
  });
  const publish = (): void => {
    if (!signal.aborted) show({ ...state, events: [...state.events] });
  };

  while (!isClosed()) {
    try {
      const response = await send(path`/runs/${id}/events?after=${state.events.at(-1)?.seq ?? 0}`, { signal });
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      state.link = 'live';
      parser.reset();
      for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
        parser.feed(chunk.value);
        publish();
      }
    } catch (error) {
      if (error instanceof Refusal && error.status < 429) state.link = 'closed';
    }
    if (!isClosed()) state.link = 'lost';
    publish();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

export function useRunEvents(id: string): Followed {
  const [followed, setFollowed] = useState<Followed>({ events: [], link: 'connecting' });
  useEffect(() => {
    // A browser gives a host six connections, so a tab that is out of view gives its stream back.
    let stop = new AbortController();
    let shown = 0;
    const restart = (): void => {
      stop.abort();
      if (document.hidden) return;
      stop = new AbortController();
      void follow(id, stop.signal, (next) => {
        if (next.events.length < shown) return;
        shown = next.events.length;
        setFollowed(next);
      });
    };
    restart();
    document.addEventListener('visibilitychange', restart);
    return () => {
      stop.abort();
      document.removeEventListener('visibilitychange', restart);
    };
  }, [id]);
  return followed;
}
