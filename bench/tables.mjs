// Times detect_anomalies on generated CSV files, each in a new process. With --python, pandas does the same job.
//   node bench/tables.mjs [--mb 100] [--runs 3] [--shapes metrics,orders] [--python PATH]
import { execFileSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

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
  orders: {
    header: 'id,date,customer,note,quantity,amount',
    row: (n) =>
      `${n + 1},${stamp(n).slice(0, 10)},Customer ${n % 5000},"Boxed, ""fragile"" goods",${1 + (n % 9)},${n % 20 ? bell().toFixed(2) : 'NA'}`,
  },
  quoted: {
    header: '"time","host","load","cost"',
    row: (n) => `"${stamp(n)}","web-${n % 40}","${bell().toFixed(1)}","${bell().toFixed(2)}"`,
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
use = resource.getrusage(resource.RUSAGE_SELF)
print(json.dumps({'ms': (time.perf_counter() - start) * 1000, 'cpuMs': (use.ru_utime + use.ru_stime) * 1000,
                  'mb': use.ru_maxrss / (2**20 if sys.platform == 'darwin' else 1024), 'outliers': outliers}))`;

function generate(path, { header, row, encoding }, megabytes) {
  const file = openSync(path, 'w');
  let size = writeSync(file, Buffer.from(`${header}\n`, encoding));
  for (let from = 0; size < megabytes * 2 ** 20; from += 1000) {
    size += writeSync(file, Buffer.from(`${times(1000, (n) => row(from + n)).join('\n')}\n`, encoding));
  }
  closeSync(file);
}

/** As with pandas, the clock starts once the library is imported. CPU time and memory are the whole process's. */
async function measure(path, method) {
  const { tableTools } = await import('../dist/tools/tables/index.js');
  const tool = tableTools.find(({ name }) => name === 'detect_anomalies');
  const delay = monitorEventLoopDelay();
  delay.enable();
  const start = performance.now();
  const { columns } = await tool.run({ path, method }, { files: { readable: async () => path, display: basename } });
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const outliers = columns.reduce((sum, column) => sum + column.outlierCount, 0);
  return {
    ms: performance.now() - start,
    cpuMs: (userCPUTime + systemCPUTime) / 1000,
    mb: maxRSS / 1024,
    stallMs: delay.max / 1e6,
    outliers,
  };
}

function compare({ mb, runs, shapes, python }) {
  const once = (program, args) => {
    const start = performance.now();
    return { ...JSON.parse(execFileSync(program, args, { encoding: 'utf8' })), processMs: performance.now() - start };
  };
  const fastest = (program, ...args) => times(Number(runs), () => once(program, args)).sort((a, b) => a.ms - b.ms)[0];
  const errand = (path, method) => fastest(process.execPath, fileURLToPath(import.meta.url), path, method);
  const folder = mkdtempSync(join(tmpdir(), 'errand-bench-'));
  const [path, tenth] = [join(folder, 'full.csv'), join(folder, 'tenth.csv')];
  const rows = [];
  try {
    for (const shape of shapes.split(',')) {
      generate(path, SHAPES[shape], mb);
      generate(tenth, SHAPES[shape], mb / 10);
      for (const method of ['zscore', 'iqr']) {
        const ours = errand(path, method);
        const theirs =
          python && fastest(python, '-c', PANDAS, path, method, JSON.stringify(SHAPES[shape].pandas ?? {}));
        const brief = ({ ms, processMs, cpuMs, mb }) => [ms, processMs, cpuMs, mb].map(Math.round).join(' / ');
        rows.push({
          shape,
          method,
          errand: brief(ours),
          'longest stall, ms': Math.round(ours.stallMs),
          'times a tenth': Number((ours.ms / errand(tenth, method).ms).toFixed(1)),
          ...(theirs && { pandas: brief(theirs), 'same outliers': theirs.outliers === ours.outliers }),
        });
      }
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  console.log('Each cell: ms for the call / ms for the whole process / ms of CPU / peak MB');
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
