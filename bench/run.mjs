// Errand beside its peers: one server, one mock model, one conversation, and a process for each worker.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { CONTESTANTS, enter } from './stage/contestants.mjs';
import { profileReport, report } from './stage/report.mjs';
import { machine, positive, withStage } from './stage/stage.mjs';
import { measure, WORKLOADS } from './stage/workloads.mjs';

const USAGE = `npm run bench -- [options]
  --workloads A,B    of ${Object.keys(WORKLOADS).join(', ')} (default: all)
  --contestants A,B  of ${Object.keys(CONTESTANTS).join(', ')} (default: all that can run)
  --repeats N        rounds after the warm-up (default: 3)
  --postgres URL     adds DBOS, which makes the schema errand_bench_dbos there
  --disk             keeps Temporal's state in a file, not in memory
  --figure           puts a figure in each answer, which Errand then checks against the tool results
  --profile DIR      saves and sums up CPU profiles of Errand's workers, start-up included: raise --repeats
  --json FILE        saves every sample`;

function refuse(message) {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}

function readFlags() {
  const of = (type, names) => names.map((name) => [name, { type }]);
  const options = Object.fromEntries([
    ...of('string', ['workloads', 'contestants', 'repeats', 'postgres', 'profile', 'json']),
    ...of('boolean', ['disk', 'figure', 'help']),
  ]);
  try {
    return parseArgs({ options }).values;
  } catch (error) {
    refuse(error.message);
  }
}

function pick(list, known) {
  const names = list && [...new Set(list.split(','))];
  for (const name of names ?? []) if (!Object.hasOwn(known, name)) refuse(`There is no "${name}".`);
  return names;
}

function installPeers() {
  const read = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), 'utf8'));
  const done = existsSync(new URL('node_modules/.package-lock.json', import.meta.url));
  const lock = done && read('node_modules/.package-lock.json').packages;
  const wanted = Object.entries(read('package.json').dependencies);
  if (done && wanted.every(([name, version]) => lock[`node_modules/${name}`]?.version === version)) return;
  console.error('Installing the peers. This happens once.');
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: new URL('.', import.meta.url),
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
}

const flags = readFlags();
if (flags.help) {
  console.log(USAGE);
  process.exit();
}
const { postgres, disk, figure } = flags;
const lacks = { postgres: !postgres && 'a database (--postgres)' };
const repeats = positive('--repeats', flags.repeats ?? '3');
const workloads = pick(flags.workloads, WORKLOADS) ?? Object.keys(WORKLOADS);
const names = (pick(flags.contestants, CONTESTANTS) ?? Object.keys(CONTESTANTS)).filter((name) => {
  const lack = lacks[CONTESTANTS[name].needs];
  if (lack && flags.contestants) refuse(`${name} needs ${lack}.`);
  if (lack) console.error(`Leaving out ${name}, which needs ${lack}.`);
  return !lack;
});
if (names.some((name) => CONTESTANTS[name].file !== 'errand')) installPeers();
if (flags.profile) mkdirSync(flags.profile, { recursive: true });
const profile = flags.profile && mkdtempSync(join(resolve(flags.profile), 'bench-'));

const setting = `${machine()}; server ${disk ? 'on disk' : 'in memory'}; ${repeats} round(s)`;
const results = {};
await withStage({ disk, figure }, async (stage) => {
  const entrants = [];
  for (const name of names) entrants.push(await enter(name, stage, { postgres, profile }));
  for (const workload of workloads) {
    results[workload] = await measure(workload, entrants, repeats, (name, { ms, cpuMs }) =>
      console.error(`${workload}, ${name}: ${ms.toFixed(0)} ms, worker CPU ${cpuMs.toFixed(0)} ms`),
    );
  }
});
if (flags.json) writeFileSync(flags.json, `${JSON.stringify({ setting, results }, null, 2)}\n`);
if (profile) console.log(`\n${profileReport(profile)}`);
console.log(`\n${setting}\n\n${report(results, names)}`);
