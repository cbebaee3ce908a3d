// Many runs waiting for approval: what do they cost an idle worker, and how soon does one answer?
//   node bench/waiting.mjs [COUNT]
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from '../dist/index.js';
import { enter } from './stage/contestants.mjs';
import { TOOL, taskText } from './stage/conversation.mjs';
import { machine, median, positive, target, withStage } from './stage/stage.mjs';

const AT_ONCE = 100;
const SAMPLES = 50;
const IDLE_MS = 10_000;
/** V8 collects twice in the first twenty idle seconds. */
const SETTLE_MS = 30_000;
/** Half a percent of a core, which is within what an idle process varies by. */
const NOISE_MS_A_SECOND = 5;
const MAX_MB = 600;
const MAX_REPLY_MS = 1000;

const count = positive('The number of runs', process.argv[2] ?? '5000');
console.log(`${machine()}; server on disk`);

/** CPU milliseconds a second, after a pause in which earlier garbage is collected. */
async function idleCost(worker) {
  await sleep(SETTLE_MS);
  const before = await worker.usage();
  await sleep(IDLE_MS);
  return ((await worker.usage()).cpuMs - before.cpuMs) / (IDLE_MS / 1000);
}

async function timeOf(action) {
  const began = performance.now();
  const value = await action();
  return [performance.now() - began, value];
}

await withStage({ disk: true }, async (stage) => {
  const agent = { approval: { require: [TOOL.name] } };
  const worker = await (await enter('errand', stage, { agent })).startWorker();
  const client = await createClient({ connection: { address: stage.address }, taskQueue: worker.taskQueue, env: {} });
  const waiting = async () => (await client.temporal.workflow.count("ErrandState = 'waiting'")).count;
  const alone = await idleCost(worker);

  const ids = Array.from({ length: count }, (_, index) => `waiting-${index}`);
  for (let from = 0; from < count; from += AT_ONCE) {
    const wave = ids.slice(from, from + AT_ONCE);
    await Promise.all(
      wave.map((id) => client.start({ agent: 'bench', task: taskText({ id, steps: 1, bytes: 200 }) }, { id })),
    );
    for (const deadline = Date.now() + 120_000; (await waiting()) < from + wave.length; await sleep(200))
      if (Date.now() > deadline) throw new Error(`Only ${await waiting()} of ${from + wave.length} runs came to wait.`);
    if ((from + wave.length) % 1000 === 0)
      console.log(`${from + wave.length} waiting, ${(await worker.usage()).mb.toFixed(0)} MB`);
  }
  const loaded = await idleCost(worker);

  // From the oldest to the newest, so most have left the worker's cache. Half are decided with no query to bring them back.
  const sample = ids.filter((_, index) => index % Math.ceil(count / SAMPLES) === 0);
  const times = { status: [], approve: [] };
  for (const [at, id] of sample.entries()) {
    const { request } = (await client.trace(id)).find((event) => event.type === 'request');
    if (at % 2 === 0) {
      const [ms, status] = await timeOf(() => client.status(id));
      if (status.pending[0]?.id !== request.id) throw new Error(`${id} does not show its request.`);
      times.status.push(ms);
    }
    const [ms, reply] = await timeOf(() => client.decide(id, { action: 'approve', id: request.id, by: 'bench' }));
    if (!reply.accepted) throw new Error(`${id} refused its approval: ${reply.reason}`);
    times.approve.push(ms);
    const { status, message } = await client.result(id);
    if (status !== 'completed') throw new Error(`${id} did not complete: ${message}`);
  }
  await stage.mock.call('verify', sample);
  const { peakMb } = await worker.usage();
  await client.close();

  const idle = `${loaded.toFixed(1)} ms of CPU a second with ${count} runs waiting, and ${alone.toFixed(1)} with none`;
  target(`The idle worker used ${idle}`, loaded <= alone + NOISE_MS_A_SECOND);
  target(`The worker peaked at ${peakMb.toFixed(0)} MB (under ${MAX_MB})`, peakMb < MAX_MB);
  for (const [name, all] of Object.entries(times)) {
    const worst = Math.max(...all);
    const figures = `${median(all).toFixed(0)} ms at the median and ${worst.toFixed(0)} ms at worst, over ${all.length} runs`;
    target(`${name} took ${figures} (within ${MAX_REPLY_MS})`, worst <= MAX_REPLY_MS);
  }
});
