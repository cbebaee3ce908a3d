// What the batch benchmarks share: a Temporal server on a file, a scripted model, and workers in processes of their own.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createClient, createWorker } from '../dist/index.js';
import { startDevServer } from '../dist/temporal/embedded/dev-server.js';
import { startScriptedModel } from '../dist/testing/index.js';

const SELF = fileURLToPath(import.meta.url);

export async function openRig(items, respond, limits) {
  const root = mkdtempSync(join(tmpdir(), 'errand-bench-'));
  writeFileSync(
    join(root, 'items.csv'),
    `n,task\n${Array.from({ length: items }, (_, n) => `${n + 1},Item ${n + 1}\n`).join('')}`,
  );
  const server = await startDevServer({ file: join(root, 'temporal.db') });
  const model = await startScriptedModel(respond, { record: false });
  const where = { connection: { address: server.address }, taskQueue: 'bench' };
  const client = await createClient(where);
  const workers = [];
  const kill = (worker) => (worker.kill('SIGKILL') ? once(worker, 'exit') : undefined);
  return {
    client,
    batches: client.batches,
    kill,
    async addWorker() {
      const agents = { a: { instructions: 'Answer.' } };
      const options = { ...where, root, agents, models: { default: { ...model.config, limits } }, log: 'error' };
      const worker = fork(SELF, [JSON.stringify(options)], { env: { PATH: process.env.PATH } });
      workers.push(worker);
      await once(worker, 'message');
      return worker;
    },
    async usageOf(worker) {
      worker.send('usage');
      return (await once(worker, 'message'))[0];
    },
    lines: ({ files }) => readFileSync(join(root, files[0]), 'utf8').trimEnd().split('\n').map(JSON.parse),
    async close() {
      await Promise.all([...workers.map(kill), client.close(), model.close()]);
      await server.stop();
      rmSync(root, { recursive: true, force: true });
    },
  };
}

if (process.argv[1] === SELF) {
  void (await createWorker(JSON.parse(process.argv[2]))).run();
  process.on('disconnect', () => process.exit());
  process.on('message', () => {
    const { user, system } = process.cpuUsage();
    process.send({ rssMb: Math.round(process.memoryUsage.rss() / 2 ** 20), cpuS: (user + system) / 1e6 });
  });
  process.send('ready');
}
