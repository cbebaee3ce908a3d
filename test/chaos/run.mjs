// npm run chaos -- [--seed N] [--runs N] [--kills N]
import { parseArgs } from 'node:util';
import { startCluster, until } from './cluster.mjs';
import { storm } from './storm.mjs';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    runs: { type: 'string', default: '200' },
    kills: { type: 'string', default: '50' },
  },
});
if (!Object.values(values).every((text) => /^[1-9]\d*$/.test(text))) {
  console.error('--seed, --runs and --kills each take a whole number above zero.');
  process.exit(2);
}
// Ends the workers too.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

/** From a SIGKILL in the middle of a call to the run's next request, with a second worker up. */
async function timeResumes() {
  const cluster = await startCluster();
  try {
    await cluster.addWorker();
    for (const victim of ['worker', 'server']) {
      for (const tool of ['model', 'look']) {
        if (cluster.workers.filter((worker) => worker.isAlive()).length < 2) await cluster.addWorker();
        const id = `${victim}-${tool}`;
        const hold = cluster.hold(id, 2, tool);
        await cluster.start(id, ['look', 'look']);
        const worker = await hold.reached();
        const killedAt = performance.now();
        await (victim === 'worker' ? worker.kill() : cluster.restartServer(hold.release));
        const next = await until(`${id} to resume`, () =>
          cluster.arrivals.find(({ run, at }) => run === id && at > killedAt),
        );
        const { status } = await cluster.client.result(id);
        if (status !== 'completed') throw new Error(`The run ${id} ended as ${status}.`);
        const seconds = ((next.at - killedAt) / 1000).toFixed(1);
        console.log(
          `Resumed ${seconds} s after the ${victim} was killed in a ${tool === 'model' ? tool : 'tool'} call`,
        );
      }
    }
  } finally {
    await cluster.close();
  }
}

await timeResumes();
const options = Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(text)]));
const began = Date.now();
const { faults, counts } = await storm(options, console.error);
console.log(`Seed ${options.seed}, ${options.runs} runs, ${Math.round((Date.now() - began) / 1000)} s`);
console.table(counts);
console.log(
  faults.join('\n') || 'No run was lost or stuck, no write happened twice or unapproved, and every doubt was raised.',
);
process.exit(faults.length > 0 ? 1 : 0);
