import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { BATCH_TYPE } from '../core/batch.js';
import { ConfigError, RunError } from '../core/errors.js';
import { WORKFLOW_TYPE } from '../core/protocol.js';
import { loadEnv } from '../project/env.js';
import type { Project } from '../project/project.js';
import type { ErrandClient } from '../starter.js';
import { type ConnectionSettings, externalConnection, isQueueOf, taskQueueOf } from '../temporal/connection.js';
import { Lease } from '../temporal/embedded/lease.js';
import type { createWorker } from '../worker.js';
import { dataOfQueue } from './data-queue.js';
import { report } from './exit.js';
import { Interruption } from './interruption.js';
import { Place, realFolder } from './place.js';
import { note } from './terminal.js';

export interface Server {
  connection: ConnectionSettings;
  /** Set for the embedded server. */
  embedded?: { uiUrl: string; httpUrl: string };
}

type Worker = Awaited<ReturnType<typeof createWorker>>;
type WorkerOptions = Pick<Parameters<typeof createWorker>[0], 'log' | 'observers'>;

export interface SessionOptions {
  directory?: string;
  /** Ignores any Temporal address and task queue in the environment. */
  alwaysEmbedded?: boolean;
  /** How hints name the program. */
  program?: string;
}

const SLOW_DRAIN_MS = 1500;

/** What one command needs of its project. Each part starts when it is first asked for, and `close` ends them all. */
export class Session extends Place {
  /** Also raised when this command's worker fails. */
  readonly interruption = new Interruption();
  /** Set it before the first use of the project or a worker. */
  taskQueue: string;
  private readonly ownQueue: string;
  private failure?: unknown;
  private loaded?: Promise<Project>;
  private connected?: Promise<Server>;
  private opened?: Promise<ErrandClient>;
  private worker?: Promise<Worker>;
  private lease?: Lease;
  private keptUntil?: 'stop' | { run: string };

  private constructor(
    root: string,
    /** The process's environment, with the project's `.env`. */
    readonly env: NodeJS.ProcessEnv,
    /** The environment without `.env`, for whatever reads that file afresh. */
    readonly shellEnv: NodeJS.ProcessEnv,
    cwd: string,
    private readonly options: SessionOptions,
  ) {
    super(root, cwd, options.program);
    this.ownQueue = taskQueueOf(options.alwaysEmbedded ? {} : env);
    this.taskQueue = this.ownQueue;
  }

  static async open(options: SessionOptions): Promise<Session> {
    const cwd = process.cwd();
    const root = realFolder(options.directory);
    // Users' tools expect to run in their project.
    process.chdir(root);
    const shellEnv = { ...process.env };
    return new Session(root, await loadEnv(root), shellEnv, cwd, options);
  }

  /** Whether this command has loaded the project. One that only talks to another's server may have none. */
  get hasProject(): boolean {
    return this.loaded !== undefined;
  }

  project(): Promise<Project> {
    this.loaded ??= this.load(this.env);
    return this.loaded;
  }

  /** Reads the project again. Unless that throws, `release` ends what uses the old one, and the new one takes its place. */
  async reload(release: () => Promise<unknown>): Promise<void> {
    const fresh = await this.load(await loadEnv(this.root, { ...this.shellEnv }), true);
    fresh.requireModels();
    await release();
    await (await this.loaded)?.close();
    Object.assign(process.env, fresh.env);
    this.loaded = Promise.resolve(fresh);
  }

  private async load(env: NodeJS.ProcessEnv, again = false): Promise<Project> {
    const { loadProject } = await import('../project/project.js');
    return loadProject(this.root, env, { data: dataOfQueue(this.taskQueue), again });
  }

  /** The server that the environment names, or else the embedded one, held until `close`. */
  server(): Promise<Server> {
    this.connected ??= this.connect();
    return this.connected;
  }

  private async connect(): Promise<Server> {
    const connection = this.options.alwaysEmbedded ? undefined : await externalConnection(this.env);
    if (connection) return { connection };
    if (!['agents', 'errand.yaml', '.errand'].some((name) => existsSync(join(this.root, name)))) {
      throw new ConfigError(
        `${this.root} is not an Errand project: it has no agents folder. Make one with \`errand init\`, name one with -C DIR, or set TEMPORAL_ADDRESS.`,
      );
    }
    this.lease = new Lease({
      root: this.root,
      env: this.env,
      keeperEnv: this.shellEnv,
      workerProgram: fileURLToPath(new URL('./background-worker.js', import.meta.url)),
      report: note,
      onLost: (error) => process.exit(report(error)),
    });
    const { address, ...embedded } = await this.lease.server();
    return { connection: { address, namespace: 'default' }, embedded };
  }

  /** What it starts goes to the session's task queue as that is now. */
  async client(): Promise<ErrandClient> {
    const [{ connection }, { createClient }] = await Promise.all([this.server(), import('../starter.js')]);
    this.opened ??= createClient({ connection, taskQueue: this.ownQueue, env: this.env });
    return createClient({ connection: (await this.opened).temporal, taskQueue: this.taskQueue });
  }

  /** Turns the session to the task queue of an existing run, and says whether that run is still open. */
  async turnTo(id: string): Promise<{ open: boolean; isBatch: boolean }> {
    const [{ temporal }, { describeRun }] = await Promise.all([this.client(), import('../temporal/status.js')]);
    const { taskQueue, status, type } = await describeRun(temporal, id);
    if (type !== WORKFLOW_TYPE && type !== BATCH_TYPE) {
      throw new RunError('invalid', `"${id}" is a workflow of the type ${type}, and not one of Errand's runs.`);
    }
    this.taskQueue = taskQueue;
    return { open: status.name === 'RUNNING', isBatch: type === BATCH_TYPE };
  }

  /** As `turnTo`, for a command that has no meaning for a batch. */
  async turnToRun(id: string): Promise<{ open: boolean }> {
    const { open, isBatch } = await this.turnTo(id);
    if (!isBatch) return { open };
    const advice = 'Name one of its items: `errand list` and its results give their runs.';
    throw new RunError('invalid', `"${id}" is a batch, and this command takes a run. ${advice}`);
  }

  /** Polls the task queue in this process, until `rest` or `close`. */
  async work(options: WorkerOptions = {}): Promise<void> {
    this.worker ??= this.startWorker(options);
    await this.worker;
  }

  private async startWorker(options: WorkerOptions): Promise<Worker> {
    const [{ connection, embedded }, project, { createWorker }] = await Promise.all([
      this.server(),
      this.project(),
      import('../worker.js'),
    ]);
    if (!embedded && !isQueueOf(this.ownQueue, this.taskQueue)) {
      throw new ConfigError(
        `That run is on the task queue ${this.taskQueue}, and this project's is ${this.ownQueue}, so a worker here would take another project's runs. Leave out --worker, or set ERRAND_TASK_QUEUE.`,
      );
    }
    await this.lease?.work(this.taskQueue);
    const worker = await createWorker({ project, connection, taskQueue: this.taskQueue, log: 'error', ...options });
    worker.run().catch((error) => {
      this.failure = error;
      this.interruption.raise();
    });
    return worker;
  }

  /** Whether this project runs what the command starts: always on the embedded server, and elsewhere with `--worker`. */
  async runsHere({ worker = false }: { worker?: boolean }): Promise<boolean> {
    return worker || (await this.server()).embedded !== undefined;
  }

  /** True when the server is the embedded one and nothing polls it. */
  async isUnattended(): Promise<boolean> {
    return (await this.lease?.hasWorkers()) === false;
  }

  /** Stops polling, and lets calls in flight finish. */
  async rest(): Promise<void> {
    const worker = await this.worker?.catch(() => undefined);
    this.worker = undefined;
    if (!worker) return;
    const slow = setTimeout(note, SLOW_DRAIN_MS, 'Letting calls in flight finish. Ctrl-C leaves at once.');
    await Promise.all([worker.shutdown(), this.lease?.work(undefined)]).finally(() => clearTimeout(slow));
  }

  /**
   * Sees to it that the embedded server and a worker stay up after this command: until `errand stop`, or until one
   * run has ended. With another server it does nothing, since that has its own workers.
   */
  async keep(until: 'stop' | { run: string }): Promise<void> {
    await this.server();
    if (!this.lease) return;
    const project = await this.loaded;
    const version = project && (await (await import('./version.js')).projectVersion(project));
    await this.lease.background({ taskQueue: this.taskQueue, until, env: this.shellEnv, version });
    this.keptUntil = until;
  }

  async close(): Promise<void> {
    await this.rest();
    await (await this.opened?.catch(() => undefined))?.close();
    await (await this.loaded?.catch(() => undefined))?.close();
    const left = await this.lease?.release();
    const until = this.keptUntil;
    if (until && left?.background && left.commands === 0 && (until === 'stop' || left.runs?.includes(until.run))) {
      const what = until === 'stop' ? 'The server and a worker go' : 'The run goes';
      note(`${what} on in the background. To end that: ${this.hint('stop')}`);
    }
    if (this.failure) throw this.failure;
  }
}

/** Runs a command's action with its project's session, and closes it. A number that the action returns is the exit code. */
export async function withSession(
  from: Command | SessionOptions,
  action: (session: Session) => Promise<number | undefined> | Promise<void>,
): Promise<void> {
  const session = await Session.open(
    'optsWithGlobals' in from ? { directory: from.optsWithGlobals().directory } : from,
  );
  try {
    process.exitCode = (await action(session)) ?? process.exitCode;
  } finally {
    await session.close();
  }
}
