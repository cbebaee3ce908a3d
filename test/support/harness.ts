// The one Temporal fixture: a real server for each test file, and a worker, client and scripted model for each test.
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, type TestContext, vi } from 'vitest';
import type { RunInput, RunStatus } from '../../src/core/run.js';
import { defineProject, loadProject } from '../../src/project/project.js';
import { createClient } from '../../src/starter.js';
import { type DevServer, type DevServerOptions, startDevServer } from '../../src/temporal/embedded/dev-server.js';
import { type Responder, type Step, startScriptedModel } from '../../src/testing/index.js';
import { createWorker } from '../../src/worker.js';

export type Cleanup = Pick<TestContext, 'onTestFinished'>;

export function tempFolder({ onTestFinished }: Cleanup, files: Record<string, string | Uint8Array> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'errand-test-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}

export function until<Value>(attempt: () => Value | Promise<Value>, timeout = 30_000) {
  return vi.waitUntil(attempt, { timeout, interval: 40 });
}

export interface StageOptions {
  script: Step[] | Responder;
  /** The agent `a`, over quick retries and one line of instructions. */
  agent?: Record<string, any>;
  /** More agents, by name. */
  agents?: Record<string, Record<string, any>>;
  tools?: any[];
  /** Any setting of errand.yaml. `models` is merged with the scripted default. */
  settings?: Record<string, any>;
  /** Written into the project folder. With `folder: true`, the project is loaded from them. */
  files?: Record<string, string | Uint8Array>;
  folder?: boolean;
  env?: NodeJS.ProcessEnv;
  worker?: Record<string, any>;
}

/** Call at the top of a test file. `stage(context, options)` then sets up one test, and cleans up after it. */
export function useTemporal(serverOptions: DevServerOptions = {}) {
  const temporal = { server: undefined as unknown as DevServer, stage };
  beforeAll(async () => {
    temporal.server = await startDevServer(serverOptions);
  });
  afterAll(() => temporal.server?.stop());

  async function stage(context: Cleanup, options: StageOptions) {
    const root = tempFolder(context, options.files);
    const model = await startScriptedModel(options.script);
    const env = { PATH: process.env.PATH, ...model.env, ...options.env };
    const connection = { address: temporal.server.address };
    const taskQueue = randomUUID();
    const client = await createClient({ connection, taskQueue, env });
    const stops: (() => Promise<void>)[] = [];
    context.onTestFinished(async () => {
      await Promise.all(stops.map((stop) => stop()));
      await Promise.all([client.close(), model.close()]);
    });

    /** Another worker on the same queue and folder, as after a restart or a deployment. */
    async function addWorker(changes: Partial<StageOptions> = {}) {
      const { agent, agents, tools = [], settings, folder, worker: more } = { ...options, ...changes };
      const usual = { instructions: 'You are under test.', retryDelays: ['20ms', '40ms', '80ms'] };
      const all = Object.entries({ a: { tools: tools.map((tool) => tool.name), ...agent }, ...agents });
      const definition = {
        ...settings,
        root,
        tools,
        agents: Object.fromEntries(all.map(([name, own]) => [name, { ...usual, ...own }])),
      };
      const project = await (folder ? loadProject(root, env) : defineProject(definition, env));
      const worker = await createWorker({
        project,
        connection,
        taskQueue,
        log: (process.env.ERRAND_TEST_LOG as any) ?? 'silent',
        shutdownGraceMs: 1000,
        ...more,
      });
      void worker.run();
      let stopped: Promise<void> | undefined;
      const stop = () => (stopped ??= worker.shutdown().then(() => project.close()));
      stops.push(stop);
      return { project, stop };
    }

    const inputOf = (input: Partial<RunInput>) => ({ agent: 'a', task: 'Do the job.', ...input });
    const statusWhen = (id: string, ready: (status: RunStatus) => unknown) =>
      until(async () => {
        const status = await client.status(id);
        return ready(status) ? status : undefined;
      });
    return {
      ...(await addWorker()),
      root,
      env,
      model,
      client,
      connection,
      taskQueue,
      addWorker,
      statusWhen,
      run: (input: Partial<RunInput> = {}) => client.run(inputOf(input)),
      start: async (input: Partial<RunInput> = {}, id?: string) => (await client.start(inputOf(input), { id })).id,
      /** Waits for this many open requests. */
      pending: async (id: string, count = 1) =>
        (await statusWhen(id, (status) => status.pending.length >= count)).pending,
      handle: (id: string) => client.temporal.workflow.getHandle(id),
    };
  }

  return temporal;
}
