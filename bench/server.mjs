// Reads of the HTTP API with 10,000 runs in the index and 200 event streams open. `errand serve` and `errand worker`
// are processes of their own, and everything is on loopback. Usage: node bench/server.mjs [--seconds N] [--json]
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { answer } from '../dist/testing/index.js';
import { fillIndex, until, withSite } from './commands/site.mjs';

const RUNS = 10_000;
const LIVE_RUNS = 50;
const STREAMS = 200;
const READS_PER_SECOND = 50;
const MESSAGES_PER_SECOND = 4;
const TARGET_MS = 100;

const { values: flags } = parseArgs({
  options: { seconds: { type: 'string', default: '20' }, json: { type: 'boolean' } },
});
const seconds = Math.min(Number(flags.seconds), 120);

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

async function measure({ root, service, send, http: read }) {
  await fillIndex(root, RUNS - LIVE_RUNS);
  await service('serve');
  await service('worker');
  const metric = async (name) =>
    Number((await (await send('/metrics')).text()).match(new RegExp(`^${name} (.+)`, 'm'))[1]);

  const ids = [];
  while (ids.length < LIVE_RUNS) ids.push((await read('/runs', { agent: 'helper', task: 'Hello.', chat: true })).id);
  for (const id of ids) await until(async () => (await read(`/runs/${id}`)).state === 'waiting');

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
  for (let next = ''; next !== undefined;) {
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
    streams: { ...streams },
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

const { ms, ...summary } = await withSite(measure, () => answer('This is a reply of some length. '.repeat(12)));
if (flags.json) console.log(JSON.stringify({ ...summary, ms }));
else {
  console.table(ms);
  console.log(summary);
}
process.exitCode = summary.passed ? 0 : 1;
