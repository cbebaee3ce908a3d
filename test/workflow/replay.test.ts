import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { builtFile } from '../../src/temporal/bundle.js';

test("every saved history replays on today's workflow code", async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const files = globSync('*/*.json.gz', { cwd: join(import.meta.dirname, '../histories'), absolute: true });
  const histories = files.map((file) => ({
    workflowId: basename(file, '.json.gz').replace(/^\d+_/, ''),
    history: JSON.parse(gunzipSync(readFileSync(file)).toString()),
  }));
  const outcomes = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: { codePath: builtFile('workflow-bundle.js') }, sinks: { errand: { ended: { fn() {} } } } },
    histories,
  )) {
    outcomes.push(error ? `${workflowId}: ${error.message}` : 'replayed');
  }
  expect(files.length).toBeGreaterThan(8);
  expect(outcomes).toEqual(files.map(() => 'replayed'));
});
