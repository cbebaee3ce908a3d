import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { ConfigError } from '../../core/errors.js';
import { findTemporalCli } from './binary.js';
import { type BackgroundRequest, type Channel, type Reply, type Request, reachKeeper } from './channel.js';
import { LOOPBACK } from './ports.js';
import { logPath, type Ports, readState, stateFolder, statePath } from './state.js';

const MAX_LOG_BYTES = 10_000_000;

export interface LeaseOptions {
  root: string;
  /** Where Temporal's CLI is looked for. */
  env: NodeJS.ProcessEnv;
  /** The environment of a keeper that this command starts. */
  keeperEnv: NodeJS.ProcessEnv;
  workerProgram: string;
  report(line: string): void;
  /** The server died and cannot come back at its address. Whatever points there must stop at once. */
  onLost(error: Error): void;
}

export type Left = NonNullable<Reply['left']>;

async function spawnKeeper({ root, env, keeperEnv, workerProgram, report }: LeaseOptions): Promise<() => boolean> {
  const cli = await findTemporalCli(env, report);
  mkdirSync(stateFolder(root), { recursive: true, mode: 0o700 });
  const size = statSync(logPath(root), { throwIfNoEntry: false })?.size ?? 0;
  const log = openSync(logPath(root), size > MAX_LOG_BYTES ? 'w' : 'a');
  const program = fileURLToPath(new URL('./keeper-process.js', import.meta.url));
  const child = spawn(process.execPath, [program, root, cli, workerProgram], {
    cwd: tmpdir(),
    env: keeperEnv,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  child.unref();
  return () => child.exitCode === null && child.signalCode === null;
}

async function reachOrSpawn(options: LeaseOptions): Promise<Channel> {
  let alive = (): boolean => false;
  for (let spawned = 0; ; await sleep(10)) {
    const channel = await reachKeeper(options.root);
    if (channel) return channel;
    if (alive()) continue;
    if (++spawned > 4) throw new ConfigError(`The embedded server did not start; see ${logPath(options.root)}.`);
    alive = await spawnKeeper(options);
  }
}

async function exchange(channel: Channel, request: Request): Promise<Reply | undefined> {
  channel.send(request);
  return channel.receive<Reply>();
}

/** Lets go, and when that leaves the server to nobody, waits until it has gone. */
async function leave(channel: Channel): Promise<Left> {
  const { left = { commands: 0, background: false } } = (await exchange(channel, { op: 'leave' })) ?? {};
  if (left.commands === 0 && !left.background) await Promise.race([channel.closed, sleep(5000, 0, { ref: false })]);
  channel.close();
  return left;
}

/** One command's hold on its project's embedded server. If the keeper is killed, the lease starts another. */
export class Lease {
  private channel?: Channel;
  private turn: Promise<unknown> = Promise.resolve();
  private ports?: Ports;
  private polls?: string;
  private released = false;

  constructor(private readonly options: LeaseOptions) {}

  async server(): Promise<{ address: string; uiUrl: string; httpUrl: string }> {
    const { ports } = await this.ask({ op: 'server' });
    const { port, uiPort, httpPort } = ports as Ports;
    return {
      address: `${LOOPBACK}:${port}`,
      uiUrl: `http://${LOOPBACK}:${uiPort}`,
      httpUrl: `http://${LOOPBACK}:${httpPort}`,
    };
  }

  async hasWorkers(): Promise<boolean> {
    return (await this.ask({ op: 'server' })).hasWorkers === true;
  }

  /** Says which task queue this command polls itself, if any. */
  async work(taskQueue: string | undefined): Promise<void> {
    this.polls = taskQueue;
    await this.ask({ op: 'work', taskQueue });
  }

  /** Resolves when some worker polls the queue. One will until `request.until`, whatever becomes of this command. */
  async background(request: BackgroundRequest): Promise<void> {
    await this.ask({ op: 'background', ...request });
  }

  release(): Promise<Left> {
    this.released = true;
    return this.inTurn(async () => (this.channel ? leave(this.channel) : { commands: 0, background: false }));
  }

  private inTurn<Value>(action: () => Promise<Value>): Promise<Value> {
    const done = this.turn.then(action);
    this.turn = done.catch(() => {});
    return done;
  }

  private ask(request: Request): Promise<Reply> {
    return this.inTurn(async () => {
      for (let attempt = 1; attempt <= 3; attempt++) {
        this.channel ??= await this.attach();
        const reply = this.channel && (await exchange(this.channel, request));
        if (reply?.error) throw new ConfigError(reply.error);
        if (reply) return reply;
        this.channel = undefined;
      }
      throw new ConfigError(`The embedded server keeps ending; see ${logPath(this.options.root)}.`);
    });
  }

  private async attach(): Promise<Channel | undefined> {
    const channel = await reachOrSpawn(this.options);
    if (this.polls) await exchange(channel, { op: 'work', taskQueue: this.polls });
    const reply = await exchange(channel, { op: 'server' });
    if (!reply) return undefined;
    if (!reply.ports || (this.ports && this.ports.port !== reply.ports.port)) {
      await leave(channel);
      throw new ConfigError(
        reply.error ??
          'The embedded server died, and another program took its port. No run is lost: start this command again.',
      );
    }
    this.ports = reply.ports;
    void channel.closed.then(() => this.revive());
    return channel;
  }

  private revive(): void {
    if (this.released) return;
    if (statSync(stateFolder(this.options.root), { throwIfNoEntry: false })) this.server().catch(this.options.onLost);
    else
      this.options.onLost(
        new Error(`${stateFolder(this.options.root)} was moved or deleted, so its server has ended.`),
      );
  }
}

/** Ends the background workers, after their calls in flight, and the server too unless a command still holds it. */
export async function stopEmbedded(root: string): Promise<Left | undefined> {
  const channel = await reachKeeper(root);
  if (!channel) {
    // What was left running before a reboot must not come back with the next command.
    if (readState(root)) rmSync(statePath(root), { force: true });
    return undefined;
  }
  await exchange(channel, { op: 'stop' });
  return leave(channel);
}
