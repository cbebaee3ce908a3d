// One very long run with 8 KB results, on the default context budget: does it slow down or grow?
//   node bench/endurance.mjs [STEPS]
import { enter } from './stage/contestants.mjs';
import { machine, positive, target, withStage } from './stage/stage.mjs';

const MAX_SLOWDOWN = 1.2;
const MAX_MB = 600;

const steps = positive('The number of steps', process.argv[2] ?? '10000');
const tenth = Math.max(1, Math.floor(steps / 10));
console.log(`${machine()}; server on disk`);

await withStage({ disk: true, summaries: true }, async (stage) => {
  const agent = { limits: { steps: steps + 1, time: '24h' }, context: {} };
  const worker = await (await enter('errand', stage, { agent })).startWorker();
  const askedAt = () => stage.mock.call('askedAt', 'endurance-0');

  // CPU time tells a slower run from a busier machine.
  let last = { step: 0, ...(await worker.usage()) };
  const watch = setInterval(async () => {
    const [{ length: step }, usage] = await Promise.all([askedAt(), worker.usage()]);
    if (step - last.step < tenth) return;
    const cpu = (usage.cpuMs - last.cpuMs) / (step - last.step);
    console.log(`step ${step}: worker CPU ${cpu.toFixed(1)} ms a step, ${usage.mb.toFixed(0)} MB`);
    last = { step, ...usage };
  }, 1000);
  const { ms, peakMb } = await worker
    .run({ id: 'endurance', runs: 1, steps, bytes: 8192 })
    .finally(() => clearInterval(watch));

  const times = await askedAt();
  const pace = (from) => (times[from + tenth] - times[from]) / tenth;
  const paces = Array.from({ length: Math.floor(steps / tenth) }, (_, at) => pace(at * tenth).toFixed(1));
  console.log(`${steps} steps finished in ${(ms / 1000).toFixed(0)} s; ms a step, by ${tenth}s: ${paces.join(', ')}`);
  const slowdown = pace(steps - tenth) / pace(0);
  target(
    `The last ${tenth} steps took ${slowdown.toFixed(2)} times the first (at most ${MAX_SLOWDOWN})`,
    slowdown <= MAX_SLOWDOWN,
  );
  target(`The worker peaked at ${peakMb.toFixed(0)} MB (under ${MAX_MB})`, peakMb < MAX_MB);
});
