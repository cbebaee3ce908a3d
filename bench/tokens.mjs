// Input tokens for the anomalies example on five 100 KB tables, against a loop that passes the tables through the model.
// Both models are scripted, so this measures what each design sends. Four bytes of a request count as a token.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scaffold } from '../dist/cli/scaffold.js';
import { createClient, createWorker, loadProject } from '../dist/index.js';
import { startDevServer } from '../dist/temporal/embedded/dev-server.js';
import { answer, call, startScriptedModel } from '../dist/testing/index.js';

const TABLES = 5;
const TABLE_BYTES = 100_000;
const SUMMARY = 'Each table has a few days that stand out.';

/** Daily figures with a spike in every 400th row, so that each column has more outliers than the agent lists. */
function tableOf(seed) {
  let state = seed;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  let text = 'date,store,orders,revenue,refunds,note\n';
  for (let row = 1; text.length < TABLE_BYTES; row++) {
    const date = new Date(Date.UTC(2018, 0, row)).toISOString().slice(0, 10);
    const scale = row % 400 === 0 ? 8 : 1;
    const [orders, revenue, refunds] = [120, 4800, 90].map((usual) => usual * scale * (0.9 + random() / 5));
    text += `${date},S${seed},${orders.toFixed(0)},${revenue.toFixed(2)},${refunds.toFixed(2)},${scale > 1 ? 'sale' : ''}\n`;
  }
  return text;
}

function reportOf(results) {
  const rows = results.flatMap(({ arguments: { path }, value: { columns = [] } }) =>
    columns.flatMap(({ name, outliers }) =>
      outliers.map(({ date, value }) => `| ${path} | ${date} | ${name} | ${value} |`),
    ),
  );
  const table = ['| File | Date | Column | Value |', '|---|---|---|---|', ...rows].join('\n');
  return `## Summary\n${SUMMARY}\n## Outliers\n${table}\n## Likely causes\nSales, by the notes.\n## Problems\nNone.\n`;
}

async function throughErrand(root, address) {
  const detect = ({ path }) => ({
    name: 'detect_anomalies',
    arguments: { path, method: 'iqr', threshold: 3, limit: 5 },
  });
  const model = await startScriptedModel([
    call('list_files'),
    ({ results }) => ({ calls: results[0].value.files.map(detect) }),
    ({ results }) => call('write_file', { path: 'report.md', content: reportOf(results) }),
    answer(SUMMARY),
  ]);
  const project = await loadProject(root, { ...model.env });
  const worker = await createWorker({ project, connection: { address }, log: 'silent' });
  const client = await createClient({ connection: { address }, env: {} });
  void worker.run();
  try {
    const { verified, message } = await client.run({ agent: 'anomalies' });
    if (!verified) throw new Error(`The run was not verified: ${message}`);
    return model.requests.map(({ body }) => body);
  } finally {
    await worker.shutdown();
    await Promise.all([project.close(), client.close(), model.close()]);
  }
}

/**
 * The same four requests with each table's text where Errand has the outliers. This is that loop at its cheapest: it
 * reads all tables in one step, and never again.
 */
function throughTheModel(bodies, root) {
  return bodies.map((body) => {
    const calls = body.messages.flatMap((message) => message.tool_calls ?? []);
    const messages = body.messages.map((message) => {
      const asked = calls.find(({ id }) => id === message.tool_call_id)?.function;
      if (asked?.name !== 'detect_anomalies') return message;
      return { ...message, content: readFileSync(join(root, JSON.parse(asked.arguments).path), 'utf8') };
    });
    return { messages, tools: body.tools.filter((tool) => !/detect_anomalies|read_table/.test(tool.function.name)) };
  });
}

const promptOf = ({ tools, messages }) => JSON.stringify([tools, ...messages]).slice(0, -1);
const tokensOf = (bodies) => bodies.reduce((sum, body) => sum + Math.ceil(Buffer.byteLength(promptOf(body)) / 4), 0);

const root = mkdtempSync(join(tmpdir(), 'errand-tokens-'));
const server = await startDevServer({});
try {
  await scaffold(root, { example: 'anomalies' });
  for (const name of readdirSync(join(root, 'data'))) rmSync(join(root, 'data', name));
  for (let seed = 1; seed <= TABLES; seed++) writeFileSync(join(root, 'data', `store-${seed}.csv`), tableOf(seed));

  const bodies = await throughErrand(root, server.address);
  const [errand, other] = [tokensOf(bodies), tokensOf(throughTheModel(bodies, root))];
  const extending = bodies.slice(1).filter((body, at) => promptOf(body).startsWith(promptOf(bodies[at]))).length;
  console.log(`Errand: ${errand.toLocaleString('en')} input tokens in ${bodies.length} requests`);
  console.log(
    `Tables through the model: ${other.toLocaleString('en')}, or ${(other / errand).toFixed(1)} times as many`,
  );
  console.log(`Requests that begin with the one before: ${extending} of ${bodies.length - 1}`);
  process.exitCode = errand * 10 <= other && extending === bodies.length - 1 ? 0 : 1;
} finally {
  await server.stop();
  rmSync(root, { recursive: true, force: true });
}
