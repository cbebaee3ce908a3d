// Reads of the HTTP API with 10,000 runs in the index and 200 event streams open. `errand serve` and `errand worker`
// are processes of their own, and everything is on loopback. Usage: node bench/server.mjs [--seconds N] [--json]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { emptyResult } from '../dist/core/run.js';
import { openStorage } from '../dist/storage/storage.js';
import { startDevServer } from '../dist/temporal/embedded/dev-server.js';
import { answer, startScriptedModel } from '../dist/testing/index.js';

const RUNS = 10_000;
const LIVE_RUNS = 50;
const STREAMS = 200;
const READS_PER_SECOND = 50;
const MESSAGES_PER_SECOND = 4;
const TARGET_MS = 100;
const TOKEN = 'bench-0123456789abcdef';

const { values: flags } = parseArgs({
  options: { seconds: { type: 'string', default: '20' }, json: { type: 'boolean' } },
});
const seconds = Math.min(Number(flags.seconds), 120);
const root = mkdtempSync(join(tmpdir(), 'errand-bench-'));
const cleanups = [() => rmSync(root, { recursive: true, force: true })];

/** Finished runs go straight into the index, which is all that lists and statistics read. */
async function fillIndex() {
  const storage = openStorage(undefined, root, {});
  for (let number = 0; number < RUNS - LIVE_RUNS; number++) {
    const run = {
      id: `old-${number}`,
      key: `old-${number}`,
      agent: `agent-${number % 5}`,
      user: `user-${number % 40}`,
    };
    const at = new Date(Date.now() - (RUNS - number) * 60_000).toISOString();
    const result =
      number % 20 ? emptyResult('completed', 'answered', '') : emptyResult('failed', 'max_steps', 'Too long.');
    const task = `Check order ${number} against its invoice and report any difference.`;
    storage.index.apply(run, { type: 'started', at, step: 0, ...run, task, definition: '' });
    for (const step of [1, 2, 3]) {
      storage.index.apply(run, { type: 'tool', at, step, callId: 'c', tool: 'read_file', ok: true, text: '', ms: 5 });
    }
    storage.index.apply(run, { type: 'ended', at, step: 4, result });
    if (number % 1000 === 0) await storage.index.flush();
  }
  await storage.close();
}

function errand(env, ...args) {
  const main = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
  const child = spawn(process.execPath, [main, '-C', root, ...args], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  cleanups.push(() => child.kill('SIGKILL') && once(child, 'exit'));
  return child;
}

async function addressOf(child) {
  const said = [];
  for await (const line of createInterface(child.stderr)) {
    const [url] = line.match(/http:\/\/127\.0\.0\.1:\d+/) ?? [];
    if (url) return url;
    said.push(line);
  }
  throw new Error(`The server did not start: ${said.join('\n')}`);
}

function percentiles(times) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share) => Number(sorted[Math.ceil(share * sorted.length) - 1].toFixed(1));
  return { count: sorted.length, p50: at(0.5), p95: at(0.95), max: at(1) };
}

/** Work starts on a fixed beat, whether or not the last has ended, so a stall counts against all that it delays. */
async function onBeat(perSecond, work) {
  const began = performance.now();
  const started = [];
  for (let turn = 0; turn < seconds * perSecond; turn++) {
    const due = began + (turn * 1000) / perSecond;
    await sleep(Math.max(0, due - performance.now()));
    started.push(work(turn, Math.min(due, performance.now())));
  }
  await Promise.all(started);
}

async function measure() {
  mkdirSync(join(root, 'agents'));
  writeFileSync(join(root, 'agents', 'desk.yaml'), 'instructions: You answer questions.\n');
  const [temporal, model] = await Promise.all([
    startDevServer({ file: join(root, 'temporal.db') }),
    startScriptedModel(() => answer('This is a reply of some length. '.repeat(12)), { record: false }),
    fillIndex(),
  ]);
  cleanups.push(temporal.stop, model.close);
  const env = { PATH: process.env.PATH, ...model.env, TEMPORAL_ADDRESS: temporal.address, ERRAND_TOKEN: TOKEN };
  errand(env, 'worker', '--log', 'warn').stderr.pipe(process.stderr);
  const url = await addressOf(errand(env, 'serve', '--port', '0'));

  const send = async (path, body) => {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api${path}`, {
      headers,
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
    return response;
  };
  const read = async (path, body) => (await send(path, body)).json();
  const metric = async (name) =>
    Number((await (await send('/metrics')).text()).match(new RegExp(`^${name} (.+)`, 'm'))[1]);

  const ids = [];
  while (ids.length < LIVE_RUNS) ids.push((await read('/runs', { agent: 'desk', task: 'Hello.', chat: true })).id);
  for (const id of ids) while ((await read(`/runs/${id}`)).state !== 'waiting') await sleep(100);

  const sentAt = new Map();
  const times = { 'message to its streams': [] };
  const streams = { open: 0, words: 0 };
  for (let number = 0; number < STREAMS; number++) {
    const { body } = await send(`/runs/${ids[number % LIVE_RUNS]}/events`);
    streams.open++;
    const write = (text) => {
      streams.words += text.split('event: text').length - 1;
      for (const [message] of text.matchAll(/message \d+\./g)) {
        times['message to its streams'].push(performance.now() - sentAt.get(message));
      }
    };
    const closed = () => streams.open--;
    body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write })).then(closed, closed);
  }

  let listed = 0;
  const cursors = [];
  for (let next = ''; next !== undefined; ) {
    const page = await read(`/runs?limit=500${next && `&before=${encodeURIComponent(next)}`}`);
    listed += page.runs.length;
    ({ next } = page);
    if (next) cursors.push(encodeURIComponent(next));
  }

  const reads = Object.entries({
    'first page': () => '/runs',
    'deep page': (turn) => `/runs?before=${cursors[turn % cursors.length]}`,
    'filtered page': (turn) => `/runs?state=failed&agent=agent-${turn % 5}`,
    search: (turn) => `/runs?search=order+${turn}+`,
    inbox: () => '/inbox',
    'one run': (turn) => `/runs/${ids[Math.floor(turn / 6) % LIVE_RUNS]}`,
  });
  const timed = async (name, path, due) => {
    await read(path);
    times[name] = [...(times[name] ?? []), performance.now() - due];
  };
  const cpuBefore = await metric('process_cpu_seconds_total');
  await Promise.all([
    onBeat(READS_PER_SECOND, (turn, due) =>
      timed(reads[turn % reads.length][0], reads[turn % reads.length][1](turn), due),
    ),
    onBeat(0.2, (_turn, due) => timed('statistics', '/stats', due)),
    onBeat(MESSAGES_PER_SECOND, (turn) => {
      sentAt.set(`message ${turn}.`, performance.now());
      return read(`/runs/${ids[turn % LIVE_RUNS]}/say`, { text: `message ${turn}.` });
    }),
  ]);
  const serverCpuSeconds = Number(((await metric('process_cpu_seconds_total')) - cpuBefore).toFixed(2));
  await sleep(1500);

  const all = percentiles([...reads.map(([name]) => name), 'statistics'].flatMap((name) => times[name]));
  const delivered = times['message to its streams'].length === sentAt.size * (STREAMS / LIVE_RUNS);
  return {
    passed: all.p95 < TARGET_MS && listed === RUNS && streams.open === STREAMS && delivered,
    listed,
    streams,
    seconds,
    readsPerSecond: READS_PER_SECOND,
    machineLoad: Number(loadavg()[0].toFixed(1)),
    serverCpuSeconds,
    serverMb: Math.round((await metric('process_resident_memory_bytes')) / 1e6),
    ms: {
      'all reads': all,
      ...Object.fromEntries(Object.entries(times).map(([name, list]) => [name, percentiles(list)])),
    },
  };
}

try {
  const overdue = once(AbortSignal.timeout((seconds + 180) * 1000), 'abort').then(() =>
    Promise.reject(new Error('Timed out.')),
  );
  const { ms, ...summary } = await Promise.race([measure(), overdue]);
  if (flags.json) console.log(JSON.stringify({ ...summary, ms }));
  else {
    console.table(ms);
    console.log(summary);
  }
  process.exitCode = summary.passed ? 0 : 1;
} finally {
  for (const cleanup of cleanups.reverse()) await cleanup();
}
