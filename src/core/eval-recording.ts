// A model's replies in one run and its sub-agents, in a form that another run can play.
import { z } from 'zod';
import type { JsonObject } from './json.js';
import type { RunEvent } from './trace.js';

const replySchema = z.object({
  outcome: z.enum(['mistake', 'refusal']).optional(),
  text: z.string().default(''),
  calls: z
    .array(z.object({ name: z.string(), arguments: z.record(z.string(), z.json()) as z.ZodType<JsonObject> }))
    .default([]),
});

export type RecordedReply = z.output<typeof replySchema>;

/** By case, then by `placeOf` a run, then by step. */
export const recordingsSchema = z.record(z.string(), z.record(z.string(), z.array(replySchema)));

export type Recordings = z.output<typeof recordingsSchema>;
export type Recording = Recordings[string];

/** A sub-agent's id is its parent's key, then the step and number of the call that started it. */
export const CHILD_ID = /^(.*)\.(\d+-\d+)$/;
/** Output paths hold a run's key, which differs each time, so a recording names the run's place instead. */
export const KEY_MARK = /\{\{run ([^{}]+)\}\}/g;

/** Names a run within its family, the same way each time that the same replies are played. */
export function placeOf(agent: string, id: string, parent: string | undefined): string {
  if (parent === undefined) return 'main';
  return [agent, ...[parent, id].flatMap((one) => CHILD_ID.exec(one)?.[2] ?? [])].join(' ');
}

export function recordingOf(events: readonly RunEvent[]): Recording {
  const starts = events.filter((event) => event.type === 'started');
  const runs = starts.map(({ agent, runId, parent, key }) => ({ runId, key, place: placeOf(agent, runId, parent) }));
  const recorded = runs.map(({ runId, place }) => [
    place,
    events.flatMap((event): RecordedReply[] => {
      if (event.type !== 'model' || event.runId !== runId) return [];
      const calls = event.calls.map((call) => ({ name: call.name, arguments: call.arguments }));
      return [{ outcome: event.outcome === 'reply' ? undefined : event.outcome, text: event.text, calls }];
    }),
  ]);
  // Backwards, since a sub-agent's key starts with its parent's.
  const json = runs.reduceRight(
    (text, { key, place }) => text.replaceAll(key, `{{run ${place}}}`),
    JSON.stringify(Object.fromEntries(recorded)),
  );
  return JSON.parse(json) as Recording;
}
