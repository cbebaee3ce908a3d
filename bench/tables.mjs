// Times detect_anomalies on generated CSV files: as a whole `errand tool` command, and as a call in a new process. With
// --python, pandas does the same job in turn with Errand, with its own defaults, which read on several cores.
//   node bench/tables.mjs [--mb 100] [--runs 3] [--shapes metrics,orders] [--python PATH]
import { execFileSync } from 'node:child_process';
import { closeSync, mkdirSync, mkdtempSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
/** Calls after a process's first, each after a pause: neither side's clock runs while it frees the last table. */
const LATER_CALLS = 3;
const PAUSE_MS = 100;

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const bell = () => (random() + random() + random() - 1.5) * (random() < 0.001 ? 400 : 20) + 500;
const stamp = (row) => new Date(1.6e12 + row * 1000).toISOString().slice(0, 19).replace('T', ' ');
const times = (count, cell) => Array.from({ length: count }, (_, index) => cell(index));
const german = (value) =>
  value
    .toFixed(2)
    .replace('.', ',')
    .replace(/\B(?=\d{3},)/, '.');

const SHAPES = {
  metrics: { header: 'timestamp,value', row: (n) => `${stamp(n)},${bell().toFixed(3)}` },
  wide: { header: times(20, (n) => `s${n}`).join(), row: () => times(20, () => bell().toFixed(4)).join() },
  precise: { header: 'a,b,c,d,e', row: () => times(5, bell).join() },
  digits: { header: times(10, (n) => `q${n}`).join(), row: () => times(10, () => Math.floor(random() * 10)).join() },
  single: { header: 'value', row: () => (bell() - 500).toFixed(2) },
  broad: { header: times(2000, (n) => `g${n}`).join(), row: () => times(2000, () => (bell() - 500).toFixed(2)).join() },
  orders: {
    header: 'id,date,customer,note,quantity,amount',
    row: (n) =>
      `${n + 1},${stamp(n).slice(0, 10)},Customer ${n % 5000},"Boxed, ""fragile"" goods",${1 + (n % 9)},${n % 20 ? bell().toFixed(2) : 'NA'}`,
  },
  quoted: {
    header: '"time","host","load","cost"',
    row: (n) => `"${stamp(n)}","web-${n % 40}","${bell().toFixed(1)}","${bell().toFixed(2)}"`,
  },
  sparse: {
    header: `${times(40, (n) => `m${n}`).join('\t')}\r`,
    row: () => `${times(40, (n) => (n > 0 && random() < 0.7 ? '' : (bell() - 500).toFixed(2))).join('\t')}\r`,
    pandas: { sep: '\t' },
  },
  tickets: {
    header: 'opened,text,minutes,rating',
    row: (n) =>
      `${stamp(n)},"Order ${n} came late.${n % 3 ? ' ' : '\n'}Please call me back, any time after five.",${Math.round(bell())},${1 + (n % 5)}`,
  },
  european: {
    header: 'Datum;Empfänger;Betrag',
    row: (n) => `${10 + (n % 19)}.03.2024;Bäckerei Müller ${n % 100};${german(bell() * 3)}`,
    encoding: 'latin1',
    pandas: { sep: ';', decimal: ',', thousands: '.', encoding: 'cp1252' },
  },
};

const PANDAS = `
import json, resource, sys, time
import pandas
def job():
    start = time.perf_counter()
    table = pandas.read_csv(sys.argv[1], **json.loads(sys.argv[3])).select_dtypes('number')
    outliers = 0
    for name in table:
        values = table[name]
        if sys.argv[2] == 'iqr':
            q1, q3 = values.quantile([0.25, 0.75])
            outliers += int(((values < q1 - 1.5 * (q3 - q1)) | (values > q3 + 1.5 * (q3 - q1))).sum())
        else:
            outliers += int(((values - values.mean()).abs() > 2 * values.std()).sum())
    return (time.perf_counter() - start) * 1000, outliers
ms, outliers = job()
if sys.argv[4] == 'once': sys.exit()
use = resource.getrusage(resource.RUSAGE_SELF)
later = sorted(time.sleep(${PAUSE_MS / 1000}) or job()[0] for _ in range(${LATER_CALLS}))
print(json.dumps({'ms': ms, 'cpuMs': (use.ru_utime + use.ru_stime) * 1000, 'outliers': outliers, 'againMs': later[len(later) // 2],
                  'mb': use.ru_maxrss / (2**20 if sys.platform == 'darwin' else 1024), 'version': pandas.__version__}))`;

function generate(path, { header, row, encoding }, megabytes) {
  const file = openSync(path, 'w');
  let size = writeSync(file, Buffer.from(`${header}\n`, encoding));
  const batch = Math.ceil(10_000 / header.length);
  for (let from = 0; size < megabytes * 2 ** 20; from += batch) {
    size += writeSync(file, Buffer.from(`${times(batch, (n) => row(from + n)).join('\n')}\n`, encoding));
  }
  closeSync(file);
}

/**
 * As with pandas, the clock starts once the library is imported, so the first call pays for starting a thread and
 * loading the reader. CPU time and memory are the whole process's, up to the end of that call.
 */
async function measure(path, method) {
  const { tableTools } = await import('../dist/tools/tables/index.js');
  const tool = tableTools.find(({ name }) => name === 'detect_anomalies');
  const job = async () => {
    const start = performance.now();
    const { columns } = await tool.run({ path, method }, { files: { readable: async () => path, display: basename } });
    return { ms: performance.now() - start, outliers: columns.reduce((sum, column) => sum + column.outlierCount, 0) };
  };
  const delay = monitorEventLoopDelay();
  delay.enable();
  const first = await job();
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const later = [];
  while (later.length < LATER_CALLS) later.push((await sleep(PAUSE_MS).then(job)).ms);
  const againMs = later.sort((a, b) => a - b)[LATER_CALLS >> 1];
  return {
    ...first,
    againMs,
    cpuMs: (userCPUTime + systemCPUTime) / 1000,
    mb: maxRSS / 1024,
    stallMs: delay.max / 1e6,
  };
}

function compare({ mb, runs, shapes, python }) {
  const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', maxBuffer: 2 ** 26 });
  const wall = (...command) => {
    const start = performance.now();
    output(...command);
    return performance.now() - start;
  };
  const call = (path, method) => JSON.parse(output(process.execPath, fileURLToPath(import.meta.url), path, method));
  const errand = (path, method) => ({
    processMs: wall(process.execPath, MAIN, '-C', folder, 'tool', 'detect_anomalies', JSON.stringify({ path, method })),
    ...call(path, method),
  });
  const pandas = (...args) => ({
    processMs: wall(python, '-c', PANDAS, ...args, 'once'),
    ...JSON.parse(output(python, '-c', PANDAS, ...args, 'again')),
  });
  const median = (results, key) => results.map((result) => result[key]).sort((a, b) => a - b)[results.length >> 1];
  const brief = (results) =>
    ['ms', 'againMs', 'processMs', 'cpuMs', 'mb'].map((key) => Math.round(median(results, key))).join(' / ');
  let version;
  const folder = mkdtempSync(join(tmpdir(), 'errand-bench-'));
  mkdirSync(join(folder, 'agents'));
  writeFileSync(join(folder, 'agents', 'a.yaml'), 'instructions: Help.');
  const [path, tenth] = [join(folder, 'full.csv'), join(folder, 'tenth.csv')];
  const rows = [];
  try {
    for (const shape of shapes.split(',')) {
      generate(path, SHAPES[shape], mb);
      generate(tenth, SHAPES[shape], mb / 10);
      for (const method of ['zscore', 'iqr']) {
        const [ours, small, theirs] = [[], [], []];
        for (let run = 0; run < runs; run++) {
          ours.push(errand(path, method));
          small.push(call(tenth, method));
          if (python) theirs.push(pandas(path, method, JSON.stringify(SHAPES[shape].pandas ?? {})));
        }
        version = theirs[0]?.version;
        rows.push({
          shape,
          method,
          errand: brief(ours),
          'longest stall, ms': Math.round(Math.max(...ours.map(({ stallMs }) => stallMs))),
          'times a tenth': ['ms', 'againMs']
            .map((key) => (median(ours, key) / median(small, key)).toFixed(1))
            .join(' / '),
          ...(python && { pandas: brief(theirs), 'same outliers': theirs[0].outliers === ours[0].outliers }),
          load: Number(loadavg()[0].toFixed(1)),
        });
      }
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  console.log(`${availableParallelism()} cores${version ? `, pandas ${version}` : ''}. Medians of ${runs} runs.`);
  console.log('Each cell: ms for the first call / for a later one / for the whole command / ms of CPU / peak MB');
  console.table(rows);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    mb: { type: 'string', default: '100' },
    runs: { type: 'string', default: '3' },
    shapes: { type: 'string', default: Object.keys(SHAPES).join() },
    python: { type: 'string' },
  },
});
if (positionals.length > 0) console.log(JSON.stringify(await measure(...positionals)));
else compare(values);
