// Saves a set of histories for the replay test: node test/histories/record.mjs NAME. A released set is never made again.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { createClient, createWorker, RetryableError } from '../../dist/index.js';
import { startDevServer } from '../../dist/temporal/embedded/dev-server.js';
import { answer, call, startScriptedModel } from '../../dist/testing/index.js';

const folder = join(import.meta.dirname, process.argv[2] ?? '');
if (existsSync(folder)) throw new Error('Name a new set, such as the next version.');

const tool = (name, effect, run, more) => ({
  name,
  description: name,
  input: { type: 'object' },
  effect,
  run,
  ...more,
});
const failing = (error) => {
  let calls = 0;
  return () => (calls++ === 0 ? Promise.reject(error) : 'ok');
};
const tools = [
  tool('rows', 'read', ({ n }) => `row ${n} 4821 `.padEnd(3000, 'x'), { quick: true }),
  tool('flaky', 'read', failing(new RetryableError('busy'))),
  tool('pay', 'write', failing(new Error('reset'))),
];
const scripts = {
  effects: [{ status: 500 }, call('nope'), call('flaky'), call('pay'), answer('It is 9999.'), answer('Paid.')],
  people: [
    {
      calls: [
        { name: 'ask_user', arguments: { question: 'Which?' } },
        { name: 'wait', arguments: { duration: '50ms' } },
      ],
    },
    call('helper', { task: 'child' }),
    answer('Done.'),
  ],
  child: [call('hand_off', { summary: 'Stuck.' }), answer('Helped.')],
  long: [
    call('update_plan', { items: [{ text: 'Read' }] }),
    ...Array.from({ length: 24 }, (_, n) => call('rows', { n })),
    answer('It is 4821.'),
  ],
  notices: [
    call('nope'),
    call('nope'),
    answer('It says "nothing of this was ever read anywhere".'),
    answer('Over.'),
    answer('Over.'),
  ],
  failed: [call('nope'), answer('Over.')],
  chat: [answer('Hello.'), answer('Bye.')],
  cancelled: [call('pay')],
  item: [answer('One.'), answer('Two.')],
};
const model = await startScriptedModel(({ task, instructions }) =>
  instructions.startsWith('You summarise') ? answer('Rows.') : scripts[/\w+/.exec(task)[0]].shift(),
);
const server = await startDevServer({ settings: { 'limit.historyCount.suggestContinueAsNew': 100 } });
const root = mkdtempSync(join(tmpdir(), 'errand-'));
writeFileSync(join(root, 'items.csv'), 'task,n\nitem,1\nitem,2\n');
const usual = { instructions: 'Work.', retryDelays: ['20ms'], limits: { steps: 40, deadline: '1h' } };
const agents = {
  a: { ...usual, tools: ['flaky', 'pay', 'ask_user', 'wait', 'helper'] },
  helper: { ...usual, tools: ['hand_off'] },
  checked: { ...usual, tools: ['rows'], checks: [{ file: 'a.md' }, { file: 'a.md', contains: 'x' }] },
  planner: { ...usual, tools: ['rows'], planning: true, context: { tokens: 6000 } },
};
const connection = { address: server.address };
const worker = await createWorker({
  root,
  connection,
  agents,
  tools,
  models: { default: model.config },
  log: 'silent',
});
void worker.run();
const client = await createClient({ connection });

async function play(id, input, act) {
  await client.start({ agent: 'a', task: id, ...input }, { id });
  for (let status = {}; !status.result; status = await client.status(id)) {
    const [request] = status.pending ?? [];
    if (act && status.state === 'waiting') await act(status);
    else if (request) {
      const asked = request.kind === 'question' || request.kind === 'handoff';
      await client.decide(id, {
        id: request.id,
        by: 'tester',
        ...(asked ? { action: 'answer', text: 'This.' } : { action: 'approve' }),
      });
    }
    await sleep(100);
  }
}

await play('effects');
await play('people');
await play('long', { agent: 'planner' });
await play('notices', { agent: 'checked' });
await play('failed');
await play('chat', { chat: true }, async ({ step }) => {
  if (step > 1) return client.end('chat').catch(() => {});
  await client.pause('chat');
  await client.say('chat', 'More.');
  await client.resume('chat');
});
await play('cancelled', {}, () => client.cancel('cancelled').catch(() => {}));
await play('invalid', { agent: 'nope' });
await client.temporal.workflow.execute('batch', {
  workflowId: 'batch',
  taskQueue: client.taskQueue,
  args: [{ agent: 'helper', file: 'items.csv' }],
});

await sleep(2000);
mkdirSync(folder);
const runs = [];
for await (const run of client.temporal.workflow.list()) runs.push(run);
for (const [at, { workflowId, runId }] of runs.sort((a, b) => a.startTime - b.startTime).entries()) {
  const history = await client.temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  // A failure's stack trace and a worker's identity name the machine that recorded them.
  const json = JSON.stringify(JSON.parse(historyToJSON(history)), (key, value) =>
    ['stackTrace', 'identity'].includes(key) || (key === 'normalName' && !value)
      ? undefined
      : key === 'taskQueue'
        ? { name: 'errand' }
        : value,
  );
  writeFileSync(join(folder, `${String(at + 1).padStart(2, '0')}_${workflowId}.json.gz`), gzipSync(json));
}
await Promise.all([client.close(), worker.shutdown(), model.close()]);
await server.stop();
rmSync(root, { recursive: true });
