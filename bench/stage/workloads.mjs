// A step is one model call and one tool call. The model call that gives the answer is timed too, and not counted.
export const WORKLOADS = {
  latency: { runs: 1, steps: 20, bytes: 200, warmUp: { runs: 5 } },
  throughput: { runs: 200, steps: 5, bytes: 200, warmUp: { runs: 20 } },
  long: { runs: 1, steps: 50, bytes: 8192, warmUp: { runs: 1 } },
  start: { runs: 1, steps: 1, bytes: 200 },
};

/** From the start of a worker's process to its first finished run. */
async function coldStart(entrant) {
  const began = performance.now();
  const worker = await entrant.startWorker('start');
  const { endedAt } = await worker.run(WORKLOADS.start);
  const { cpuMs, peakMb } = await worker.usage();
  await worker.stop();
  return { ms: endedAt - began, cpuMs, peakMb };
}

/** Warms each entrant up, and then lets them take turns, with another going first in each round. */
export async function measure(workload, entrants, repeats, onSample) {
  const { warmUp, ...shape } = WORKLOADS[workload];
  const turns = [];
  for (const entrant of entrants) {
    const worker = warmUp && (await entrant.startWorker(workload));
    await (worker ? worker.run({ ...shape, ...warmUp }) : coldStart(entrant));
    turns.push({ name: entrant.name, worker, samples: [], take: () => worker?.run(shape) ?? coldStart(entrant) });
  }
  for (let round = 0; round < repeats; round++) {
    for (let at = 0; at < turns.length; at++) {
      const { name, samples, take } = turns[(at + round) % turns.length];
      const { endedAt: _, ...sample } = await take();
      samples.push(sample);
      onSample(name, sample);
    }
  }
  await Promise.all(turns.map(({ worker }) => worker?.stop()));
  return Object.fromEntries(turns.map(({ name, samples }) => [name, samples]));
}
