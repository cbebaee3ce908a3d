// Real processes to kill: a Temporal server on a file, and `errand worker`s. The model and the outside system stay here.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createClient } from '../../dist/starter.js';
import { startDevServer } from '../../dist/temporal/embedded/dev-server.js';
import { answer, call, startScriptedModel } from '../../dist/testing/index.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export async function until(what, attempt, timeoutMs = 90_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
    const value = await attempt();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

function spawnWorker(root, env, name) {
  const child = spawn(process.execPath, [MAIN, 'worker', '--log', 'warn'], {
    cwd: root,
    // The key tells the model which worker is calling.
    env: { ...env, WORKER_NAME: name, OPENAI_API_KEY: `key-of-${name}` },
  });
  const kill = () => child.kill('SIGKILL');
  process.on('exit', kill);
  const worker = { name, log: '', exited: once(child, 'exit').finally(() => process.off('exit', kill)) };
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (worker.log += text));
  worker.signal = (signal) => child.kill(signal);
  worker.isAlive = () => child.exitCode === null && child.signalCode === null;
  worker.kill = async () => {
    kill();
    await worker.exited;
  };
  return worker;
}

/**
 * Every request to the model or the outside system is added to `arrivals` as `{run, step, tool, worker, at}`, with
 * `model` as the model's `tool`. `onArrival` may delay the reply, and may return `busy` to refuse the call or `reset`
 * to drop the connection. An arrival is `lost` when its caller never got the reply.
 */
export async function startCluster(onArrival = () => {}) {
  const root = mkdtempSync(join(tmpdir(), 'errand-chaos-'));
  cpSync(new URL('./project', import.meta.url), root, { recursive: true });
  const arrivals = [];
  const holds = [];

  async function arrive(arrival) {
    arrivals.push(Object.assign(arrival, { at: performance.now() }));
    const hold = holds.find(
      ({ taken, run, step, tool }) => !taken && run === arrival.run && step === arrival.step && tool === arrival.tool,
    );
    if (hold) {
      hold.taken = arrival;
      await hold.released;
    }
    return onArrival(arrival);
  }

  const model = await startScriptedModel(
    async ({ task, step, headers, results }) => {
      const [, run, list] = /Run (\S+) calls ([a-z,]+)/.exec(task);
      const worker = headers.authorization.replace('Bearer key-of-', '');
      await arrive({ run, step, tool: 'model', worker, seen: results.map(({ text }) => text) });
      const tool = list.split(',')[step - 1];
      return tool ? call(tool, { run, step }) : answer('Done.');
    },
    { record: false },
  );
  const outside = createServer(async (request, response) => {
    const arrival = await json(request).catch(() => undefined);
    if (!arrival) return;
    response.on('close', () => (arrival.lost = !response.writableEnded));
    const outcome = await arrive(arrival);
    if (outcome === 'reset') response.destroy();
    else response.writeHead(outcome === 'busy' ? 503 : 200, { connection: 'close' }).end(`${arrival.tool} done`);
  }).listen(0, '127.0.0.1');
  await once(outside, 'listening');

  const file = join(root, 'temporal.db');
  let server = await startDevServer({ file });
  const { address, port } = server;
  const env = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    ...model.env,
    TEMPORAL_ADDRESS: address,
    OUTSIDE_URL: `http://127.0.0.1:${outside.address().port}`,
  };
  const client = await createClient({ connection: { address }, env });
  const workers = [];

  return {
    root,
    client,
    arrivals,
    workers,
    async addWorker() {
      const worker = spawnWorker(root, env, `worker-${workers.length + 1}`);
      workers.push(worker);
      await until('a worker to start', () => worker.log.includes('Worker ready') || !worker.isAlive());
      if (!worker.isAlive()) throw new Error(`A worker did not start:\n${worker.log}`);
      return worker;
    },
    /** SIGKILL, and then a new server on the same file and port. */
    async restartServer(whileDown) {
      await server.stop();
      await whileDown?.();
      server = await startDevServer({ file, port });
    },
    /** Starts a run that calls these tools, one a step. */
    start: (id, tools) =>
      client.start({ agent: 'clerk', task: `Run ${id} calls ${tools.join()}.` }, { id, once: true }),
    /** Keeps back the reply to the first such call. `reached` gives the worker that made it. */
    hold(run, step, tool) {
      const hold = { run, step, tool };
      hold.released = new Promise((resolve) => (hold.release = resolve));
      holds.push(hold);
      const reached = async () => {
        const { worker } = await until(`${tool} in step ${step} of ${run}`, () => hold.taken);
        return workers.find(({ name }) => name === worker);
      };
      return { reached, release: hold.release };
    },
    async close() {
      await Promise.all([...workers.map((worker) => worker.kill()), server.stop(), model.close(), client.close()]);
      outside.close().closeAllConnections();
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
