import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A `rival` counts in the ratios; `tuned` marks a mode that is not its runtime's default. */
export const CONTESTANTS = {
  'errand-quick': { file: 'errand', config: { quick: true }, tuned: true },
  errand: { file: 'errand', config: { quick: false } },
  'openai-agents': { file: 'openai-agents', config: { useLocalActivity: false }, rival: true },
  'openai-agents-local': { file: 'openai-agents', config: { useLocalActivity: true }, rival: true, tuned: true },
  'ai-sdk': { file: 'ai-sdk', rival: true },
  bare: { file: 'bare' },
  dbos: { file: 'dbos', needs: 'postgres', serverless: true },
};

/** A peer's bundle is kept until one of its sources changes. */
function bundlePathOf(file) {
  const hash = createHash('sha256');
  const sources = [
    `${file}.mjs`,
    `${file}-workflow.js`,
    'temporal-plugin.mjs',
    '../stage/conversation.mjs',
    '../package-lock.json',
    '../../package.json',
  ];
  for (const source of sources) hash.update(readFileSync(new URL(`../contestants/${source}`, import.meta.url)));
  return fileURLToPath(new URL(`../node_modules/.bundle-${hash.digest('hex').slice(0, 16)}.js`, import.meta.url));
}

/** Builds a contestant's bundle and connects its client. Neither is timed, and neither is in a worker's process. */
export async function enter(name, stage, { profile, ...settings } = {}) {
  const { file, config: own, serverless } = CONTESTANTS[name];
  const module = new URL(`../contestants/${file}.mjs`, import.meta.url);
  const folder = join(stage.folder, name);
  mkdirSync(folder);
  const { address, modelUrl } = stage;
  const bundlePath = file !== 'errand' && !serverless && bundlePathOf(file);
  const config = { ...own, ...settings, address, modelUrl, folder, bundlePath };
  // The caller's own keys, databases and tracing stay out of it.
  const inherited = Object.entries(process.env).filter(([key]) => !/^(ERRAND|TEMPORAL|OPENAI|OTEL|DBOS)_/.test(key));
  const options = { env: { ...Object.fromEntries(inherited), OPENAI_AGENTS_DISABLE_TRACING: '1' } };
  if (bundlePath && !existsSync(bundlePath)) await (await stage.start(module, 'bundle', config, options)).stop();
  const client = serverless ? undefined : await stage.start(module, 'client', config, options);

  /** A new worker process, on a task queue of its own. */
  async function startWorker(workload) {
    const taskQueue = randomUUID();
    const profiled = profile && file === 'errand';
    const execArgv = profiled ? ['--cpu-prof', `--cpu-prof-dir=${join(profile, `${name}-${workload}`)}`] : [];
    const worker = await stage.start(module, 'worker', { ...config, taskQueue }, { ...options, execArgv });
    return {
      taskQueue,
      usage: () => worker.call('usage'),
      // A profile is written only at an orderly end.
      stop: profiled ? worker.stop : worker.kill,
      async run({ runs, steps, bytes, id = randomUUID() }) {
        const jobs = Array.from({ length: runs }, (_, index) => ({ id: `${id}-${index}`, steps, bytes }));
        const before = await worker.call('usage');
        const ms = await (client ?? worker).call('run', jobs, taskQueue);
        const endedAt = performance.now();
        const { cpuMs, peakMb } = await worker.call('usage');
        await stage.mock.call(
          'verify',
          jobs.map((job) => job.id),
        );
        const historyKb = await client?.call('historyKb', jobs[0].id);
        return { ms, endedAt, cpuMs: cpuMs - before.cpuMs, peakMb, historyKb };
      },
    };
  }
  return { name, startWorker };
}
