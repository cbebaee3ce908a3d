// Runs a batch through a SIGKILL of its only worker. It checks that each item ran once, and shows the worker's memory.
// Usage: node bench/batch.mjs [ITEMS]
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { answer } from '../dist/testing/index.js';
import { openRig } from './batch-rig.mjs';

const ITEMS = Number(process.argv[2] ?? 10_000);
const KILL_AT = 0.2;
const CONCURRENCY = 20;

const asked = new Uint8Array(ITEMS + 1);
const rig = await openRig(ITEMS, ({ task }) => {
  const n = Number(/\d+/.exec(task)[0]);
  asked[n] += 1;
  return answer(`Done ${n}`);
});
try {
  let worker = await rig.addWorker();
  const started = performance.now();
  const seconds = () => ((performance.now() - started) / 1000).toFixed(1);
  const { id } = await rig.batches.start({ agent: 'a', file: 'items.csv', concurrency: CONCURRENCY });
  let killedCpuS;
  for (let tenth = 1; tenth <= 10; await sleep(250)) {
    const progress = await rig.batches.progress(id).catch(() => undefined);
    assert.notEqual(progress?.status, 'failed', progress?.message);
    const share = progress ? (progress.done + progress.failed) / ITEMS : 0;
    if (share < tenth / 10) continue;
    tenth = Math.floor(share * 10) + 1;
    const { rssMb, cpuS } = await rig.usageOf(worker);
    console.log(`${seconds()} s: ${progress.done} done, worker at ${rssMb} MB`);
    if (killedCpuS === undefined && share >= KILL_AT) {
      killedCpuS = cpuS;
      await rig.kill(worker);
      console.log(`Killed the worker with ${progress.running} items in flight`);
      worker = await rig.addWorker();
    }
  }
  const result = await rig.batches.result(id);
  const took = seconds();

  const lines = rig.lines(result);
  assert.equal(lines.length, ITEMS);
  for (const [at, line] of lines.entries()) assert.deepEqual([line.item, line.answer], [at + 1, `Done ${at + 1}`]);
  await sleep(2000);
  const { count } = await rig.client.temporal.workflow.count("WorkflowType = 'agent'");
  assert.equal(count, ITEMS, 'one run for each item');
  const again = asked.filter((times) => times > 1).length;
  assert.ok(again <= CONCURRENCY, 'only model calls in flight at the kill are made again');
  const { rssMb, cpuS } = await rig.usageOf(worker);
  console.log(
    `${result.done} of ${ITEMS} completed in ${took} s, in ${count} runs; ${again} model calls were made again.`,
    `Worker CPU ${(killedCpuS + cpuS).toFixed(1)} s, and ${rssMb} MB at the end.`,
  );
} finally {
  await rig.close();
}
