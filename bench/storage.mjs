// Measures storage on SQLite, or on Postgres when ERRAND_TEST_POSTGRES is set (in a database of its own).
// Usage: node bench/storage.mjs [index] [recall] [limiter]
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { noUsage } from '../dist/core/usage.js';
import { openStorage } from '../dist/storage/storage.js';

const RUNS = 10_000;
const STEPS = 10;
const MEMORIES = 100_000;
const DIMENSIONS = 384;
const LIMITER_SECONDS = 30;

function onError(error) {
  throw error;
}

async function timed(work) {
  const [cpu, start] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  return { ms: performance.now() - start, cpuMs: (user + system) / 1000 };
}

function report(name, figures) {
  const round = (_key, value) => (typeof value === 'number' ? Number(value.toPrecision(3)) : value);
  console.log(name.padEnd(36), JSON.stringify(figures, round));
}

async function spread(count, work) {
  const samples = [];
  for (let n = 0; n < count; n++) samples.push(await timed(() => work(n)));
  const at = (key, share) => samples.map((sample) => sample[key]).sort((a, b) => a - b)[Math.ceil(count * share) - 1];
  return { p50Ms: at('ms', 0.5), p95Ms: at('ms', 0.95), p50CpuMs: at('cpuMs', 0.5) };
}

function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

function* eventsOf(n) {
  const at = (step) => new Date(Date.UTC(2030, 0, 1) + n * 60_000 + step * (500 + (n % 700))).toISOString();
  const usage = { ...noUsage(), inputTokens: 1200, outputTokens: 80, costUsd: 0.001 };
  yield { type: 'started', at: at(0), step: 0, task: `Check table ${n} for outliers` };
  for (let step = 1; step <= STEPS; step++) {
    yield { type: 'model', at: at(step), step, outcome: 'reply', usage };
    yield { type: 'tool', at: at(step), step, callId: `call_${step}`, tool: `tool_${step % 4}`, ok: n % 9 > 0, ms: 12 };
  }
  const [status, reason] = n % 10 > 0 ? ['completed', 'answered'] : ['failed', 'max_steps'];
  yield { type: 'ended', at: at(STEPS), step: STEPS, result: { status, reason, verified: true, usage } };
}

async function index(open) {
  const { index, streams } = open();
  await index.runs();
  const stalls = monitorEventLoopDelay();
  stalls.enable();
  let events = 0;
  // 200 runs at once, with a write after each of their steps.
  const writing = await timed(async () => {
    for (let first = 0; first < RUNS; first += 200) {
      const runs = Array.from({ length: 200 }, (_, n) => ({
        run: { id: `run-${first + n}`, key: `run-${first + n}-0a1b2c3d`, agent: `agent-${n % 5}` },
        events: [...eventsOf(first + n)],
      }));
      while (runs[0].events.length > 0) {
        for (const { run, events: left } of runs) for (const event of left.splice(0, 2)) index.apply(run, event);
        events += 400;
        await index.flush();
        await sleep(0);
      }
    }
  });
  report('index an event', { cpuMicros: (writing.cpuMs * 1000) / events, worstStallMs: stalls.max / 1e6 });
  report(`stats over ${RUNS} runs`, await timed(() => index.stats()));
  report('list 50 runs', await spread(50, () => index.runs()));
  report('search runs', await spread(20, (n) => index.runs({ search: `table ${n} for` })));
  const streaming = await timed(async () => {
    for (let round = 0; round < 100; round++) {
      for (let n = 0; n < 2000; n++) streams.publish(`run-${n % 200}`, 1, 'word ');
      await sleep(10);
    }
  });
  report('publish a token to nobody', { cpuMicros: streaming.cpuMs / 200 });
}

/** Words follow Zipf's law, so the commonest are in most memories. Vectors are random: this measures speed alone. */
async function recall(open) {
  const random = seeded(1);
  const sentence = (words) => Array.from({ length: words }, () => `w${Math.floor(20_000 ** random())}`).join(' ');
  const vector = () => new Float32Array(DIMENSIONS).map(() => random() - 0.35);
  const embedder = { id: 'random', secrets: [], embed: async (texts) => texts.map(vector) };
  const scope = { agent: 'agent', user: 'user' };
  const { memory } = open();
  for (let n = 0; n < MEMORIES; n += 2000) {
    await memory.add(scope, ...Array.from({ length: 2000 }, () => ({ kind: 'fact', text: sentence(14) })));
  }
  await open({ embedder }).memory.embedAll();
  for (const [name, options] of Object.entries({ 'full text': {}, 'with vectors': { embedder } })) {
    const storage = open(options);
    await storage.check();
    report(`first recall, ${name}`, await timed(() => storage.memory.recall(scope, sentence(6), 5)));
    for (const words of [6, 40]) {
      report(
        `recall ${words} words, ${name}`,
        await spread(60, () => storage.memory.recall(scope, sentence(words), 5)),
      );
    }
  }
}

/** Three processes with ten runs each call a server that takes 10 requests in any second. */
async function limiter(_open, site) {
  for (const [name, limits] of Object.entries({ configured: { requestsPerMinute: 600 }, learned: {} })) {
    const taken = [];
    let refused = 0;
    const server = createServer((request, response) => {
      const now = performance.now();
      if (request.url === '/warm') return response.end();
      if ((taken.at(-10) ?? -1000) > now - 1000) {
        refused++;
        return response.writeHead(429).end();
      }
      taken.push(now);
      setTimeout(() => response.end(), 200);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const job = JSON.stringify({ ...site, name, limits, url: `http://127.0.0.1:${server.address().port}` });
    const workers = [0, 1, 2].map(() => fork(new URL(import.meta.url), ['--worker', job]));
    await sleep(LIMITER_SECONDS * 1000);
    const rate = (taken.length - 1) / ((taken.at(-1) - taken[0]) / 1000);
    report(`10 a second, ${name}`, { perSecond: rate, refusedPercent: (100 * refused) / (refused + taken.length) });
    await Promise.all(workers.map((worker) => worker.kill() && once(worker, 'exit')));
    server.close();
  }
}

async function limiterWorker({ root, env, name, limits, url }) {
  const { limiter } = openStorage({}, root, env, { onError });
  const lateTimer = (ms) => sleep(ms + Math.random() * 1000);
  await fetch(`${url}/warm`);
  const run = async () => {
    for (let ticket; ;) {
      const turn = await limiter.enter({ key: name, limits, tokens: 0, priority: 'batch', holdMs: 10_000, ticket });
      ticket = turn.ticket;
      if (turn.kind === 'wait') {
        await lateTimer(turn.ms);
        continue;
      }
      const throttled = (await fetch(url)).status === 429;
      turn.leave({ throttled, retryAfterMs: 1000 });
      if (throttled) await lateTimer(1000);
    }
  };
  // A batch starts with one run and climbs.
  for (let n = 0; n < 10; n++) {
    run();
    await sleep(300);
  }
}

async function main(wanted) {
  const site = { root: mkdtempSync(join(tmpdir(), 'errand-bench-')), env: {} };
  const url = process.env.ERRAND_TEST_POSTGRES;
  const admin = url && new pg.Pool({ connectionString: url });
  const database = `errand_${randomUUID().replaceAll('-', '')}`;
  if (admin) {
    await admin.query(`create database ${database}`);
    site.env.ERRAND_DATABASE_URL = Object.assign(new URL(url), { pathname: database }).href;
  }
  const opened = [];
  const open = (options) => opened[opened.push(openStorage({}, site.root, site.env, { onError, ...options })) - 1];
  console.log(admin ? 'Postgres (CPU time is the client’s alone)' : 'SQLite');
  try {
    for (const [name, part] of Object.entries({ index, recall, limiter })) {
      if (wanted.length === 0 || wanted.includes(name)) await part(open, site);
    }
  } finally {
    await Promise.all(opened.map((storage) => storage.close()));
    if (admin) await admin.query(`drop database ${database} with (force)`).finally(() => admin.end());
    rmSync(site.root, { recursive: true, force: true });
  }
}

if (process.argv[2] === '--worker') await limiterWorker(JSON.parse(process.argv[3]));
else await main(process.argv.slice(2));
