// Times each feature through each interface, on a usual input and on ten times that, on the embedded server.
// Usage: node bench/commands.mjs [GROUP...] [--repeats N]
import { parseArgs } from 'node:util';
import * as many from './commands/many-runs.mjs';
import * as one from './commands/one-run.mjs';
import { withSite } from './commands/site.mjs';
import { machine, median, positive, target } from './stage/stage.mjs';

const GROUPS = { ...one, ...many };
/** In ms, for the command, at both sizes. */
const AIMS = [
  [/^--help/, 150],
  [/^(status|approve)(?!.*(no worker|cold))/, 500],
  [/^run .*cold/, 3000],
  [/^trace of an ended/, 2000],
];

const { values, positionals } = parseArgs({
  options: { repeats: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const repeats = positive('--repeats', values.repeats);
if (positionals.some((name) => !GROUPS[name])) {
  console.error(`The groups are ${Object.keys(GROUPS).join(', ')}.`);
  process.exit(2);
}

const rows = new Map();
for (const name of positionals.length > 0 ? positionals : Object.keys(GROUPS)) {
  for (const scale of [1, 10]) {
    /** Each of `faces` is given what `prepare` gave, which is not timed. */
    async function time(feature, faces, { prepare = () => {}, times = repeats } = {}) {
      for (const [face, work] of Object.entries(faces)) {
        const samples = [];
        while (samples.length < times) {
          const prepared = await prepare();
          const began = performance.now();
          await work(prepared);
          samples.push(performance.now() - began);
        }
        const key = `${feature} ${face}`;
        rows.set(key, [...(rows.get(key) ?? [feature, face]), Math.round(median(samples))]);
      }
    }
    await withSite((site) => GROUPS[name](site, scale, time));
  }
}

const lines = [
  ['Feature, with its usual size', 'Through', 'Usual, ms', 'Ten times, ms'],
  ['---', '---', '--:', '--:'],
];
for (const cells of [...lines, ...rows.values()]) console.log(`| ${cells.join(' | ')} |`);
console.log(`\n${machine()}; medians of ${repeats}`);
for (const [feature, face, ...ms] of rows.values()) {
  const [, limit] = (face === 'command' && AIMS.find(([pattern]) => pattern.test(feature))) || [];
  if (limit) target(`${feature}: within ${limit} ms`, Math.max(...ms) <= limit);
}
