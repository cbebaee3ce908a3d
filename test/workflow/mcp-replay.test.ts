import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answer, call } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';

const temporal = useTemporal();
const server = join(import.meta.dirname, '../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');

test("two runs that shared a worker's MCP tool list each keep their own after a restart", async (t) => {
  const stage = await temporal.stage(t, {
    files: { 'data/a.txt': 'Hello.' },
    settings: { mcp: { files: { command: process.execPath, args: [server, 'data'] } } },
    agent: { tools: ['files__list_allowed_directories'], grounding: false },
    script: ({ step }) => (step === 1 ? call('files__list_allowed_directories') : answer('Done.')),
  });
  const ids = [await stage.start(), await stage.start()];
  const requests = await Promise.all(ids.map((id) => stage.pending(id)));
  await stage.stop();
  await stage.addWorker({ agent: { tools: ['files'] } });
  for (const [at, id] of ids.entries()) {
    await stage.client.decide(id, { action: 'approve', id: requests[at]![0]!.id, by: 'x' });
    expect(await stage.client.result(id)).toMatchObject({ status: 'completed', effects: [{ outcome: 'done' }] });
  }
  expect(stage.model.requests.map(({ tools }) => tools)).toEqual(Array(4).fill(['files__list_allowed_directories']));
});
