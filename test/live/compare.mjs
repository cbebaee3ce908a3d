// Runs the examples' eval cases on a real model, through `errand eval` and through a plain loop, and prints the table of
// docs/examples.md. An example's cases run together, so that a server's prompt cache hits. Results are saved as they
// come, and the same command goes on from them.
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import { runPlain } from '../../bench/plain-loop.mjs';
import { exampleNames, scaffold } from '../../dist/cli/scaffold.js';
import { modelFromEnv } from '../../dist/models/config.js';
import { readSuite, suiteFiles } from '../../dist/project/eval-suite.js';
import { loadProject } from '../../dist/project/project.js';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    results: { type: 'string', default: 'output/live.jsonl' },
    cases: { type: 'string', default: '16' },
    steps: { type: 'string', default: '8' },
    'output-tokens': { type: 'string', default: '400' },
    provider: { type: 'string' },
  },
});
const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const ARMS = { errand: 'Errand', plain: 'Plain loop' };

function editYaml(path, change) {
  const value = existsSync(path) ? parse(readFileSync(path, 'utf8')) : {};
  writeFileSync(path, stringify({ ...value, ...change(value) }, { aliasDuplicateObjects: false }));
}

/** A copy with the same caps for both arms, and time limits that a slow machine does not reach. */
async function prepare(name) {
  const model = modelFromEnv(process.env);
  if (!model) throw new Error('Set ERRAND_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL. See docs/models.md.');
  const root = mkdtempSync(join(tmpdir(), `errand-compare-${name}-`));
  await scaffold(root, { example: name });
  // A provider's name brings its own address, unless one is given.
  const served = { provider: options.provider, baseUrl: process.env.OPENAI_BASE_URL };
  const caps = { maxOutputTokens: Number(options['output-tokens']), maxTime: '1h', temperature: 0 };
  editYaml(join(root, 'errand.yaml'), () => ({ models: { default: { ...model, ...served, ...caps } } }));
  for (const file of readdirSync(join(root, 'agents')).filter((file) => file.endsWith('.yaml')))
    editYaml(join(root, 'agents', file), ({ limits }) => ({
      limits: { ...limits, steps: Number(options.steps), time: '4h' },
    }));

  const cases = [];
  for (const [suite, file] of await suiteFiles(root)) {
    // Whatever a case leaves unstubbed, the model reaches no server.
    const offline = (stubs, tool) => [stubs?.[tool] ?? [], { error: 'No connection.' }].flat();
    editYaml(file, ({ stubs }) => ({
      stubs: { ...stubs, fetch_url: offline(stubs, 'fetch_url'), http_request: offline(stubs, 'http_request') },
    }));
    cases.push(...(await readSuite(root, suite)).cases.map((one) => ({ ...one, suite })));
  }
  // The first case of each kind, then the second of each, so that a sample has every kind.
  const kindOf = ({ tags }) => (cases.every((one) => one.tags[0]) ? tags[0] : name);
  const rank = (one) => cases.filter((other) => kindOf(other) === kindOf(one)).indexOf(one);
  const sample = cases.toSorted((a, b) => rank(a) - rank(b)).slice(0, Number(options.cases));
  // Nobody reads the runs of every second case while changing Errand, so that they show whether a change is general.
  return { root, cases: sample.map((one) => ({ ...one, setAside: rank(one) % 2 === 1 })) };
}

const run = {
  async errand(root, one) {
    const args = [MAIN, '-C', root, 'eval', one.suite, '--case', one.name, '--json'];
    const { stdout, stderr } = await execa(process.execPath, args, { reject: false, stdin: 'ignore' });
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout).suites[0].cases.find(({ name }) => name === one.name).runs[0];
  },
  async plain(root, one) {
    const project = await loadProject(root);
    return runPlain(project, one).finally(() => project.close());
  },
};

function table(pairs) {
  const sum = (some, arm, of) => some.reduce((total, pair) => total + Number(of(pair[arm])), 0).toLocaleString('en');
  const figures = {
    Correct: ({ correct }) => correct,
    'Wrong as done': ({ wrongAsDone }) => wrongAsDone,
    'Input tokens': ({ usage }) => usage.inputTokens,
    'Output tokens': ({ usage }) => usage.outputTokens,
  };
  const row = (name, some) => [
    name,
    some.length,
    ...Object.values(figures).map((of) =>
      Object.keys(ARMS)
        .map((arm) => sum(some, arm, of))
        .join(' / '),
    ),
  ];
  const names = [...new Set(pairs.map(({ example }) => example))].sort();
  const rows = [
    ['Example', 'Cases', ...Object.keys(figures)],
    Array(6).fill('---'),
    ...names.map((name) =>
      row(
        `\`${name}\``,
        pairs.filter(({ example }) => example === name),
      ),
    ),
    row('All', pairs),
    row(
      'Of those, set aside',
      pairs.filter(({ setAside }) => setAside),
    ),
  ];
  return `${Object.values(ARMS).join(' / ')}\n\n${rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`;
}

mkdirSync(dirname(options.results), { recursive: true });
const saved = existsSync(options.results) ? readFileSync(options.results, 'utf8') : '';
const pairs = saved.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
const examples = Number(options.cases) === 0 ? [] : positionals.length > 0 ? positionals : exampleNames();

for (const example of examples) {
  const { root, cases } = await prepare(example);
  for (const one of cases) {
    if (pairs.some((pair) => pair.example === example && pair.case === one.name)) continue;
    const pair = { example, case: one.name, setAside: one.setAside, root };
    for (const [arm, title] of Object.entries(ARMS)) {
      pair[arm] = await run[arm](root, one);
      const { correct, reason, problems, ms } = pair[arm];
      // An outage of the model says nothing about either loop.
      if (reason === 'model_error') throw new Error(`${example}: ${problems[0]}`);
      console.error(`${example}: ${one.name}: ${title}: ${correct ? 'correct' : 'wrong'}, ${reason}, ${ms} ms`);
    }
    pairs.push(pair);
    appendFileSync(options.results, `${JSON.stringify(pair)}\n`);
  }
}
console.log(table(pairs));
