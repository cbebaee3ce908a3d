// A project as a user has it, with a .env and a tool in TypeScript, and the four ways to reach its runs.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { emptyResult } from '../../dist/core/run.js';
import { createClient } from '../../dist/starter.js';
import { openStorage } from '../../dist/storage/storage.js';
import { findTemporalCli } from '../../dist/temporal/embedded/binary.js';
import { answer, call, startScriptedModel } from '../../dist/testing/index.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const TOKEN = 'bench-0123456789abcdef';
const FILES = {
  'agents/a.yaml':
    'instructions: Work.\ntools: [calculate, pay, page, ask_user, helper]\nlimits: { steps: 5000, failures: 500 }\n',
  'agents/helper.yaml': 'description: Helps.\ninstructions: Help.\n',
  'tools/own.ts': `const input = { type: 'object' };
    export default [
      { name: 'pay', description: 'Pays.', input, effect: 'write', run: () => 'paid' },
      { name: 'page', description: 'Reads.', input, effect: 'read', run: ({ at }) => \`Page \${at}. \`.repeat(5000) },
    ];`,
};
const CALLS = {
  sums: (at) => call('calculate', { expression: `${at} + 1` }),
  pages: (at) => call('page', { at }),
  helpers: (at) => call('helper', { task: `Part ${at}` }),
  payments: (at) => call('pay', { at }),
  questions: (at) => call('ask_user', { question: `Which, of ${at}?` }),
};

/** The task `JOB: 100 sums, 2 payments` gets those calls, one a step. Any other is answered at once. */
function script() {
  const steps = new Map();
  return ({ task, tools }) => {
    const [, job, wanted = ''] = (tools.length > 0 && /^(\S+): (\d+ \w+(?:, \d+ \w+)*)/m.exec(task)) || [];
    const step = steps.set(job, (steps.get(job) ?? 0) + 1).get(job);
    let last = 0;
    for (const [, count, kind] of wanted.matchAll(/(\d+) (\w+)/g)) {
      last += Number(count);
      if (step <= last) return CALLS[kind](step);
    }
    return answer('Done');
  };
}

export async function until(attempt) {
  for (const end = Date.now() + 300_000; Date.now() < end; await sleep(25)) {
    const value = await attempt();
    if (value) return value;
  }
  throw new Error(`Timed out: ${attempt}`);
}

/** Finished runs go straight into the index, which is all that statistics and the HTTP API's lists read. */
export async function fillIndex(root, runs) {
  const storage = openStorage(undefined, root, {});
  for (let number = 0; number < runs; number++) {
    const run = {
      id: `old-${number}`,
      key: `old-${number}`,
      agent: `agent-${number % 5}`,
      user: `user-${number % 40}`,
    };
    const at = new Date(Date.now() - (runs - number) * 60_000).toISOString();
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

export async function withSite(measure, respond = script()) {
  const model = await startScriptedModel(respond, { record: false });
  const root = mkdtempSync(join(tmpdir(), 'errand-bench-'));
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(TEMPORAL|OPENAI)_/.test(name)));
  const cli = await findTemporalCli();
  const services = [];
  let [url, address, ids] = ['', '', 0];

  const run = async (file, args) =>
    (await promisify(execFile)(file, args, { cwd: root, env, maxBuffer: 2 ** 28 })).stdout;
  const site = {
    root,
    newId: () => `run-${++ids}`,
    write(path, text) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    },
    errand: (...args) => run(process.execPath, [MAIN, ...args]),
    temporal: (...args) => run(cli, [...args, '--address', address]),
    async send(path, body) {
      const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
      const response = await fetch(`${url}/api${path}`, {
        headers,
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      });
      if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
      return response;
    },
    http: async (path, body) => (await site.send(path, body)).json(),
    /** Starts `errand dev`, `serve` or `worker`. Once it is ready, gives the function that ends it. */
    async service(name) {
      const args = name === 'worker' ? ['--log', 'error'] : ['--port', '0'];
      const child = spawn(process.execPath, [MAIN, name, ...args], {
        cwd: root,
        env,
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      const exited = once(child, 'exit');
      const stop = () => Promise.all([child.kill(), exited]);
      services.push(stop);
      const said = [];
      for await (const line of createInterface(child.stderr)) {
        url = /^Console and HTTP API.*(http:[/\d.:]+\d)/.exec(line)?.[1] ?? url;
        said.push(line);
        if (!/^(Console|Worker ready)/.test(line)) continue;
        child.stderr.resume();
        address = `127.0.0.1:${JSON.parse(readFileSync(join(root, '.errand/server.json'), 'utf8')).server.port}`;
        await site.client?.close();
        site.client = await createClient({ connection: { address }, env: {} });
        return stop;
      }
      throw new Error(`errand ${name} did not start: ${said.join('\n')}`);
    },
  };

  const variables = Object.entries({ ...model.env, ERRAND_TOKEN: TOKEN });
  site.write('.env', variables.map((pair) => `${pair.join('=')}\n`).join(''));
  for (const [path, text] of Object.entries(FILES)) site.write(path, text);
  try {
    return await measure(site);
  } finally {
    await site.client?.close();
    await Promise.all(services.map((stop) => stop()));
    await site.errand('stop');
    await model.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
}
