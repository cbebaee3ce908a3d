// Times each built-in tool through the toolbox, on a usual input and on one ten times its size.
//   node bench/tools.mjs [PATTERN]    runs the cases whose names match
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { zipSync } from 'fflate';
import { defineProject } from '../dist/project/project.js';
import { storeResult } from '../dist/tools/results.js';
import { searchHistoryTool } from '../dist/tools/search-history.js';

const root = mkdtempSync(join(tmpdir(), 'errand-bench-'));
let [seed, made] = [1, 0];
function random(below) {
  seed = (seed * 48271) % 2147483647;
  return seed % below;
}
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const sentence = () => `${times(12, () => (50 + random(random(20_000) + 1)).toString(36)).join(' ')} refund.`;
const prose = (lines) => times(lines, sentence).join('\n');
const day = (n) => new Date(1.6e12 + n * 6e4).toISOString().slice(0, 19);
const records = (rows) =>
  times(rows, (id) => ({ id, at: day(id), shop: `Shop ${random(50)}`, amount: random(1e5) / 100 }));
const tag = (name, parts) => `<${name}>${[parts].flat().join('')}</${name}>`;
const zip = (parts) =>
  zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, Buffer.from(xml)])));
const grid = (rows) => [['id', 'at', 'shop', 'amount'], ...records(rows).map(Object.values)];
const marked = (rows, row, cell) => grid(rows).map((cells) => tag(row, cells.map(cell)));

/** Each input is a new file, so that no cache answers. */
function file(ending, content, path = `data/${++made}${ending}`) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content);
  return path;
}
function folder(files) {
  const path = `data/${++made}`;
  times(files, (n) => file('', prose(50), `${path}/${n % 20}/${n}.md`));
  return path;
}
const csv = (rows) => file('.csv', grid(rows).join('\n'));
const html = (rows) =>
  tag(
    'table',
    marked(rows, 'tr', (cell) => tag('td', cell)),
  ) + tag('p', prose(rows));
const docx = (lines) =>
  zip({
    'word/document.xml': `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">${tag(
      'w:body',
      times(lines, () => tag('w:p', tag('w:r', tag('w:t', sentence())))),
    )}</w:document>`,
  });
const xlsx = (rows) =>
  zip({
    'xl/workbook.xml': '<workbook><sheet name="a" r:id="a"/></workbook>',
    'xl/_rels/workbook.xml.rels': '<Relationships><Relationship Id="a" Target="a.xml"/></Relationships>',
    'xl/a.xml': tag(
      'sheetData',
      marked(rows, 'row', (v) => `<c${v.length ? ' t="str"' : ''}>${tag('v', v)}</c>`),
    ),
  });
function pdf(pages) {
  const page = (n) => [
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * n} 0 R>>`,
    `<<>>stream\nBT /F 9 Tf 20 780 Td ${times(50, () => `(${sentence()}) Tj 0 -14 Td`).join(' ')} ET\nendstream`,
  ];
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages}/Kids[${times(pages, (n) => `${4 + 2 * n} 0 R`).join(' ')}]>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    ...times(pages, page).flat(),
  ];
  return `%PDF-1.4\n${objects.map((body, n) => `${n + 1} 0 obj\n${body}\nendobj\n`).join('')}trailer\n<</Root 1 0 R>>`;
}
function sqlite(rows) {
  const db = new DatabaseSync(join(root, 'shop.db'));
  const sql = `CREATE TABLE t${++made} AS SELECT value->>'shop' AS shop, value->>'amount' AS amount FROM json_each(?)`;
  db.prepare(sql).run(JSON.stringify(records(rows)));
  db.close();
  return `t${made}`;
}

const server = createServer((request, response) =>
  response
    .setHeader('content-type', request.url.endsWith('.json') ? 'application/json' : 'text/html')
    .end(readFileSync(join(root, request.url))),
).listen(0, '127.0.0.1');
await once(server, 'listening');
const host = `127.0.0.1:${server.address().port}`;
const filesystem = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'));
const allow = { read: ['data'], write: ['data'], hosts: [host], commands: ['show'], databases: ['shop'] };
const show = ['-e', 'fs.createReadStream(process.argv[1]).pipe(process.stdout)', '{{path}}'];
const project = await defineProject({
  root,
  agents: {},
  databases: { shop: { url: 'shop.db', maxRows: 100_000 } },
  commands: { show: { description: 'Prints.', command: process.execPath, args: show, parameters: { path: 'path' } } },
  mcp: { fs: { command: process.execPath, args: [filesystem, root], effect: 'read' } },
});
const stored = async (text) => (await storeResult(project.storage.blobs, text, 4000)).stored.handle;
async function memories(count, args) {
  const added = times(count, () => ({ kind: 'fact', text: sentence() }));
  await project.storage.memory.add({ agent: `a${++made}` }, ...added);
  return args;
}
let history;
function searchHistory(steps) {
  history = times(steps, (step) => ({ role: 'tool', tool: 'read_file', step, text: prose(100) }));
  return { query: 'refund overdue' };
}
const query = (sql) => (n) => ({ path: csv(n), sql });

/** The tool, what its size counts, the usual size, and its arguments for a size. */
const CASES = [
  ['list_files', 'files', 500, (n) => ({ path: folder(n) })],
  ['search_files', 'files', 500, (n) => ({ paths: [folder(n)], query: 'refund' })],
  ['count_keywords', 'files', 500, (n) => ({ paths: [folder(n)], keywords: ['refund', 'ab'], wholeWord: true })],
  ['read_file', 'lines', 10_000, (n) => ({ path: file('.txt', prose(n)) })],
  ['read_file', 'lines, 1252', 10_000, (n) => ({ path: file('.txt', Buffer.from(`${prose(n)} café`, 'latin1')) })],
  ['read_file', 'PDF pages', 30, (n) => ({ path: file('.pdf', pdf(n)) })],
  ['read_file', 'DOCX paragraphs', 1000, (n) => ({ path: file('.docx', docx(n)) })],
  ['read_file', 'HTML rows', 2000, (n) => ({ path: file('.html', html(n)) })],
  ['write_file', 'CSV rows', 10_000, (n) => ({ path: 'a.csv', content: grid(n).join('\n') })],
  ['edit_file', 'lines', 10_000, (n) => ({ path: file('.md', `${prose(n)}!`), oldText: '!', newText: '?' })],
  ['read_table', 'CSV rows', 20_000, (n) => ({ path: csv(n) })],
  ['read_table', 'XLSX rows', 20_000, (n) => ({ path: file('.xlsx', xlsx(n)) })],
  ['read_table', 'JSON rows', 20_000, (n) => ({ path: file('.json', JSON.stringify(records(n))) })],
  ['read_table', 'JSONL rows', 20_000, (n) => ({ path: file('.jsonl', records(n).map(JSON.stringify).join('\n')) })],
  ['detect_anomalies', 'rows, by date', 20_000, (n) => ({ path: csv(n), from: '2020-09-20' })],
  ['query_table', 'rows, grouped', 20_000, query('SELECT shop, sum(amount), median(amount) FROM data GROUP BY 1')],
  ['query_table', 'rows, rounded', 20_000, query('SELECT sum(round(amount * 0.19, 2)) FROM data')],
  ['query_table', 'rows, running stdev', 2000, query('SELECT stdev(amount) OVER (ORDER BY id) FROM data')],
  ['query_table', 'rows, running median', 2000, query('SELECT median(amount) OVER (ORDER BY id) FROM data')],
  ['query_table', 'rows, saved', 20_000, (n) => ({ ...query('SELECT * FROM data ORDER BY amount')(n), saveAs: 'a' })],
  ['make_chart', 'points, line', 20_000, (n) => ({ type: 'line', path: csv(n), x: 'at', y: 'amount' })],
  ['make_chart', 'points, scatter', 20_000, (n) => ({ type: 'scatter', path: csv(n), x: 'id', y: 'amount' })],
  ['calculate', 'terms', 20, (n) => ({ expression: times(n, () => `${random(999)}.5/7`).join('+') })],
  ['current_time', 'zone', 1, () => ({ timeZone: 'Asia/Tokyo' })],
  ['fetch_url', 'HTML rows', 2000, (n) => ({ url: `http://${host}/${file('.html', html(n))}` })],
  [
    'http_request',
    'JSON rows',
    10_000,
    (n) => ({ url: `http://${host}/${file('.json', JSON.stringify(records(n)))}` }),
  ],
  ['show', 'lines from a command', 10_000, (n) => ({ path: file('.txt', prose(n)) })],
  ['query_database', 'SQLite rows', 5000, (n) => ({ sql: `SELECT * FROM ${sqlite(n)}` })],
  ['fs__read_text_file', 'lines over MCP', 5000, (n) => ({ path: join(root, file('.txt', prose(n))) })],
  ['remember', 'memories', 1000, (n) => memories(n, { text: sentence() })],
  ['recall', 'memories', 1000, (n) => memories(n, { query: sentence() })],
  ['search_knowledge', 'new files', 100, (n) => ({ folder: folder(n), query: sentence() })],
  ['read_result', 'lines', 10_000, async (n) => ({ handle: await stored(prose(n)), search: 'overdue' })],
  ['search_history', 'steps', 200, searchHistory],
];

async function time(name, args) {
  const tool =
    name === 'search_history'
      ? searchHistoryTool(() => history)
      : await project.catalog.find(name, { tools: [name], checks: [] });
  const run = { id: 'bench', key: 'bench', agent: `a${made}` };
  const scope = { run, inputs: {}, allow, output: project.storage.output(run.key) };
  const attempt = { idempotencyKey: 'bench', signal: new AbortController().signal, inlineBytes: 16_384 };
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await sleep(5);
  const start = performance.now();
  const outcome = await project.toolbox.run(tool, args, scope, attempt);
  const ms = performance.now() - start;
  await sleep(5);
  delay.disable();
  if (outcome.kind !== 'done') throw new Error(outcome.message);
  return { ms, stall: delay.max / 1e6 };
}

try {
  console.log('| Tool | Usual input | First call, ms | Usual, ms | Ten times, ms | Growth | Longest stall, ms |');
  console.log('| --- | --- | --: | --: | --: | --: | --: |');
  for (const [name, unit, size, make] of CASES) {
    if (!new RegExp(process.argv[2] ?? '').test(`${name} ${unit}`)) continue;
    const first = await time(name, await make(size));
    const usual = await time(name, await make(size));
    const large = await time(name, await make(size * 10));
    const figures = [first.ms, usual.ms, large.ms, large.ms / usual.ms, large.stall];
    console.log(`| \`${name}\` | ${size} ${unit} | ${figures.map((n) => n.toFixed(n < 10 ? 1 : 0)).join(' | ')} |`);
  }
} finally {
  server.close();
  await project.close();
  rmSync(root, { recursive: true });
}
