import { Readable } from 'node:stream';
import { RunError } from '../core/errors.js';
import { type History, traceOf } from '../core/history.js';
import { maskEvent } from '../core/masking.js';
import type { RunEvent } from '../core/trace.js';

/** A run's events, fit to display. */
export async function* shownEvents(id: string, history: History, after = 0): AsyncIterable<RunEvent> {
  let reveal: string[] | undefined;
  for await (const event of traceOf(id, history)) {
    if (event.type === 'started') reveal = event.reveal;
    if (event.seq > after) yield maskEvent(event, reveal);
  }
}

/** A run's events, with each sub-agent's after the event that started it. */
export async function familyTrace(id: string, historyOf: (id: string) => History): Promise<RunEvent[]> {
  const events: RunEvent[] = [];
  for await (const event of shownEvents(id, historyOf(id))) events.push(event);
  const children = events.filter((event) => event.type === 'child');
  const read = async (event: (typeof children)[number]): Promise<[RunEvent, RunEvent[]]> => [
    event,
    await familyTrace(event.childId, historyOf).catch(notStartedYet),
  ];
  const inner = new Map<RunEvent, RunEvent[]>(await Readable.from(children).map(read, { concurrency: 8 }).toArray());
  return events.flatMap((event) => [event, ...(inner.get(event) ?? [])]);
}

export function notStartedYet(error: unknown): never[] {
  if (error instanceof RunError && error.code === 'not_found') return [];
  throw error;
}
