// Times the command as a user types it, in a project with a .env, on the embedded server: node bench/commands.mjs
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { answer, call, startScriptedModel } from '../dist/testing/index.js';
import { machine, median, target } from './stage/stage.mjs';

const REPEATS = 5;
const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

const steps = new Map();
const model = await startScriptedModel(
  ({ task, tools }) => {
    if (tools.length === 0) return answer('Sums were made.');
    const [, job, wanted] = /(\S+): (\d+|pay)/.exec(task);
    const step = steps.set(job, (steps.get(job) ?? 0) + 1).get(job);
    if (wanted === 'pay') return step === 1 ? call('pay') : answer('Done');
    return step <= Number(wanted) ? call('calculate', { expression: `${step} + 1` }) : answer('Done');
  },
  { record: false },
);

const root = mkdtempSync(join(tmpdir(), 'errand-bench-'));
for (const folder of ['agents', 'tools']) mkdirSync(join(root, folder));
writeFileSync(
  join(root, '.env'),
  Object.entries(model.env)
    .map((pair) => `${pair.join('=')}\n`)
    .join(''),
);
writeFileSync(join(root, 'agents/a.yaml'), 'instructions: Work.\ntools: [calculate, pay]\nlimits: { steps: 2000 }\n');
writeFileSync(
  join(root, 'tools/pay.ts'),
  "export default { name: 'pay', description: 'Pays.', input: { type: 'object' }, effect: 'write', run: () => 'paid' };",
);

const errand = (...args) => promisify(execFile)(process.execPath, [MAIN, ...args], { cwd: root, maxBuffer: 2 ** 28 });

/** `argsOf` may prepare first, which is not timed. */
async function time(name, limitMs, argsOf) {
  const samples = [];
  for (let at = 0; at < REPEATS; at++) {
    const args = await argsOf(at);
    const began = performance.now();
    await errand(...args);
    samples.push(performance.now() - began);
  }
  const line = `${name}: ${median(samples).toFixed(0)} ms (${Math.min(...samples).toFixed(0)}–${Math.max(...samples).toFixed(0)})`;
  if (limitMs) target(`${line}, within ${limitMs} ms`, median(samples) <= limitMs);
  else console.log(`        ${line}`);
}

async function waitingRun(id) {
  await errand('run', 'a', `${id}: pay`, '--id', id, '--detach');
  for (;;) {
    const [request] = JSON.parse((await errand('status', id, '--json')).stdout).pending;
    if (request) return request.id;
  }
}

try {
  await time('--help', 150, () => ['--help']);
  await time('tool calculate', undefined, () => ['tool', 'calculate', '{"expression": "1 + 1"}']);
  await time('run of one step, on a cold server', 3000, (at) => ['run', 'a', `cold${at}: 1`, '--id', `cold${at}`]);
  await time('status, on a cold server', undefined, () => ['status', 'cold0']);
  await waitingRun('open');
  await time('status', 500, () => ['status', 'open']);
  await time('approve', 500, async (at) => ['approve', `pay${at}`, await waitingRun(`pay${at}`)]);
  await time('list', undefined, () => ['list']);
  for (const length of [100, 1000]) {
    const id = `long${length}`;
    await errand('run', 'a', `${id}: ${length}`, '--id', id, '--json');
    await time(`trace of ${length} steps`, length === 1000 ? 2000 : undefined, () => ['trace', id]);
    await time(`status after ${length} steps`, undefined, () => ['status', id]);
    await time(`export of ${length} steps`, undefined, (at) => ['export', id, '--output', `${id}-${at}.zip`]);
  }
  console.log(`${machine()}; medians of ${REPEATS}`);
} finally {
  await errand('stop');
  await model.close();
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}
