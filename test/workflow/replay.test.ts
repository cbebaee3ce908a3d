import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { workflowCode } from '../../src/temporal/bundle.js';

/** What each activity was told of the transcript, and of the tools on offer. */
function promptsIn(history: any) {
  return history.events.flatMap((event: any) => {
    const data = event.activityTaskScheduledEventAttributes?.input?.payloads?.[0]?.data;
    const { base, tail, unlocked } = (data && JSON.parse(Buffer.from(data, 'base64').toString())) ?? {};
    return tail ? [JSON.stringify([base, tail, unlocked])] : [];
  });
}

// Temporal compares commands but not their input. An open run whose notices came out in other words would no longer
// match the hashes in its history, so the bundle is made to throw on a prompt that was never recorded.
const guard = (prompts: string[]) => `{
  const { stringify } = JSON, recorded = new Set(${JSON.stringify(prompts)});
  JSON.stringify = (value, ...rest) => {
    const prompt = value?.key && value.tail && stringify([value.base, value.tail, value.unlocked]);
    if (prompt && !recorded.has(prompt)) Promise.reject(new Error('Never recorded: ' + prompt));
    return stringify(value, ...rest);
  };
}`;

test("every saved history replays on today's workflow code, and builds the same prompts", async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const files = globSync('*/*.json.gz', { cwd: join(import.meta.dirname, '../histories'), absolute: true });
  const histories = files.map((file) => ({
    workflowId: basename(file, '.json.gz').replace(/^\d+_/, ''),
    history: JSON.parse(gunzipSync(readFileSync(file)).toString()),
  }));
  const prompts = histories.flatMap(({ history }) => promptsIn(history));
  const code = (await workflowCode({ sealed: false })).replace('\n', () => `\n${guard(prompts)}`);
  const outcomes = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: { code }, sinks: { errand: { ended: { fn() {} } } } },
    histories,
  )) {
    outcomes.push(error ? `${workflowId}: ${error.message}` : 'replayed');
  }
  expect(prompts.length).toBeGreaterThan(40);
  expect(outcomes).toEqual(files.map(() => 'replayed'));
});
