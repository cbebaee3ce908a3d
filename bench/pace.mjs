// Runs a batch on three workers against a mock that allows 10 requests in any second, with and without that limit set.
// Usage: node bench/pace.mjs [ITEMS] [configured | learned]
import { answer } from '../dist/testing/index.js';
import { openRig } from './batch-rig.mjs';

const ITEMS = Number(process.argv[2] ?? 600);
const RATE = 10;
const LATENCY_MS = 100;
const CASES = {
  configured: { limits: { requestsPerMinute: RATE * 60 }, mostRefused: 0.01 },
  learned: { mostRefused: 0.1 },
};

for (const [name, { limits, mostRefused }] of Object.entries(CASES)) {
  if (process.argv[3] && process.argv[3] !== name) continue;
  const taken = [];
  let refused = 0;
  const respond = () => {
    const now = performance.now();
    if (now - (taken.at(-RATE) ?? -Infinity) >= 1000) {
      taken.push(now);
      return { ...answer('Done'), delayMs: LATENCY_MS };
    }
    refused += 1;
    return { status: 429, headers: { 'retry-after': '1' }, body: { error: { message: 'Rate limit reached' } } };
  };
  const rig = await openRig(ITEMS, respond, limits);
  try {
    await Promise.all([1, 2, 3].map(() => rig.addWorker()));
    const started = performance.now();
    const { done, failed } = await rig.batches.run({ agent: 'a', file: 'items.csv' });
    const rate = (done * 1000) / (performance.now() - started);
    const between = ((taken.length - 1) * 1000) / (taken.at(-1) - taken[0]);
    const share = refused / (refused + taken.length);
    const passed = failed === 0 && rate >= RATE * 0.9 && share < mostRefused;
    console.log(
      `${name}: ${rate.toFixed(2)} items/s from start to results (${between.toFixed(2)} from first to last request),`,
      `${refused} refused (${(share * 100).toFixed(1)}%), ${failed} of ${ITEMS} failed: ${passed ? 'met' : 'MISSED'}`,
    );
    if (!passed) process.exitCode = 1;
  } finally {
    await rig.close();
  }
}
