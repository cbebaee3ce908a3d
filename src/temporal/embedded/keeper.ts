import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../../core/text.js';
import { quoted } from '../connection.js';
import { BackgroundWorkers } from './background.js';
import type { BackgroundRequest, Channel, Reply, Request } from './channel.js';
import { callHttpApi, type DevServer, startDevServer } from './dev-server.js';
import { isListening } from './ports.js';
import { type KeeperState, type Ports, readState, stateFolder, statePath } from './state.js';

/** Who holds the server: one connected command. */
interface Holder {
  channel: Channel;
  /** The task queue that it polls itself. */
  polls?: string;
}

export interface KeeperOptions {
  cli: string;
  /** The module that a background worker runs. */
  workerProgram: string;
  /** Taken where they are free. */
  ports: Partial<Ports>;
}

const IDS_PER_QUERY = 100;

/** Those of `ids` that have surely ended. Temporal lists open workflows first, and then the latest to close. */
async function endedAmong(httpPort: number, ids: string[]): Promise<Set<string>> {
  const newest = new Map<string, string>();
  for (let from = 0; from < ids.length; from += IDS_PER_QUERY) {
    const named = ids.slice(from, from + IDS_PER_QUERY).map(quoted);
    const query = encodeURIComponent(`WorkflowId IN (${named.join()})`);
    const reply = await callHttpApi<{ executions?: { execution: { workflowId: string }; status: string }[] }>(
      httpPort,
      `/api/v1/namespaces/default/workflows?pageSize=1000&query=${query}`,
    );
    for (const { execution, status } of reply?.body.executions?.toReversed() ?? [])
      newest.set(execution.workflowId, status);
  }
  return new Set(ids.filter((id) => !/RUNNING|CONTINUED_AS_NEW|PAUSED/.test(newest.get(id) ?? 'RUNNING')));
}

/**
 * Keeps one project's server up while a command is connected or a background worker has a duty, and ends when
 * neither is so. A connection is the hold, so a command that is killed lets go like one that exits.
 */
export class Keeper {
  private readonly holders = new Set<Holder>();
  private readonly sources = new Map<string, Pick<BackgroundRequest, 'env' | 'version'>>();
  /** Queues whose worker could not start. They wait for the next command that asks. */
  private readonly broken = new Set<string>();
  private readonly workers: BackgroundWorkers;
  private server?: Promise<DevServer>;
  private ports?: Ports;
  private ending = false;
  /** Until the command that started the keeper has asked for something, nothing holds it. */
  private awaitsFirstUntil = Date.now() + 10_000;

  constructor(
    private readonly state: KeeperState,
    private readonly options: KeeperOptions,
  ) {
    this.workers = new BackgroundWorkers(options.workerProgram, () => void sleep(20).then(() => this.settle()));
    this.save();
    // The command that wants it is busy loading Temporal's client, and will hear of a failure when it asks.
    this.ensureServer().catch(() => {});
    setInterval(() => void this.dropEndedRuns().then(() => this.settle()), 1000);
  }

  async serve(channel: Channel): Promise<void> {
    if (this.ending) return;
    const holder: Holder = { channel };
    this.holders.add(holder);
    channel.send({ proof: this.state.proof });
    void channel.closed.then(() => {
      this.holders.delete(holder);
      this.settle();
    });
    for (let request = await channel.receive<Request>(); request; request = await channel.receive<Request>()) {
      this.awaitsFirstUntil = 0;
      channel.send(await this.answer(holder, request).catch((error): Reply => ({ error: messageOf(error) })));
    }
  }

  private async answer(holder: Holder, request: Request): Promise<Reply> {
    switch (request.op) {
      case 'server':
        await this.ensureServer();
        this.settle();
        return {
          ports: this.ports,
          hasWorkers: this.onDuty().length > 0 || [...this.holders].some(({ polls }) => polls),
        };
      case 'work':
        await this.dropEndedRuns();
        holder.polls = request.taskQueue;
        this.settle();
        return {};
      case 'background':
        return { error: await this.assign(request) };
      case 'stop':
        this.state.duties = {};
        this.save();
        this.settle();
        while (this.workers.count > 0 && this.onDuty().length === 0) await sleep(20);
        return {};
      case 'leave': {
        await this.dropEndedRuns();
        this.holders.delete(holder);
        const runs = Object.values(this.state.duties).flatMap((duty) => duty.runs);
        const left = { commands: this.holders.size, background: this.onDuty().length > 0, runs };
        // The last command waits for the connection to close, which is when nothing is left.
        setImmediate(() => this.settle());
        return { left };
      }
    }
  }

  private save(): void {
    writeFileAtomic.sync(statePath(this.state.root), JSON.stringify(this.state), { mode: 0o600, fsync: false });
  }

  /** False when the project was deleted or moved, or another keeper took over while this one was frozen. */
  private isInCharge(): boolean {
    return readState(this.state.root)?.proof === this.state.proof;
  }

  private ensureServer(): Promise<DevServer> {
    this.server ??= this.startServer().catch((error) => {
      this.server = undefined;
      throw error;
    });
    return this.server;
  }

  private async startServer(): Promise<DevServer> {
    const ports: Partial<Ports> = {};
    for (const name of ['port', 'httpPort', 'uiPort'] as const) {
      const port = (this.ports ?? this.options.ports)[name];
      if (port && !(await isListening(port))) ports[name] = port;
    }
    // Commands still point at the old port. Ending tells them, before they work for whatever listens there now.
    if (this.ports && !ports.port) process.exit(1);
    const server = await startDevServer({
      ...ports,
      ui: true,
      cli: this.options.cli,
      file: join(stateFolder(this.state.root), 'temporal.db'),
      log: (text) => process.stderr.write(text),
    });
    this.ports = { port: server.port, httpPort: server.httpPort, uiPort: server.uiPort ?? 0 };
    this.state.server = { ...this.ports, pid: server.pid, launch: server.launch };
    this.save();
    void server.exited.then(() => {
      this.server = undefined;
      this.settle();
    });
    return server;
  }

  private async assign({ taskQueue, until, env, version }: BackgroundRequest): Promise<string | undefined> {
    const before = this.state.duties[taskQueue];
    const runs = new Set([...(before?.runs ?? []), ...(until === 'stop' ? [] : [until.run])]);
    const untilStop = until === 'stop' || before?.untilStop === true;
    this.state.duties[taskQueue] = { untilStop, runs: untilStop ? [] : [...runs] };
    // A command that did not load the project may lack its keys, so a source that works is not replaced by it.
    if (version || this.broken.delete(taskQueue) || !this.sources.has(taskQueue)) {
      this.sources.set(taskQueue, { env, version });
      this.broken.delete(taskQueue);
    }
    const error = this.isPolled(taskQueue) ? undefined : await this.startWorker(taskQueue);
    if (error && before) this.state.duties[taskQueue] = before;
    else if (error) delete this.state.duties[taskQueue];
    this.save();
    return error;
  }

  private async startWorker(taskQueue: string): Promise<string | undefined> {
    const { address } = await this.ensureServer();
    if (!this.wantsWorker(taskQueue)) return undefined;
    const source = this.sources.get(taskQueue) ?? { env: process.env };
    const error = await this.workers.ensure({ root: this.state.root, address, taskQueue }, source);
    if (error) this.broken.add(taskQueue);
    return error;
  }

  private isPolled(taskQueue: string): boolean {
    return [...this.holders].some((holder) => holder.polls === taskQueue);
  }

  private onDuty(): string[] {
    return Object.keys(this.state.duties).filter((queue) => !this.broken.has(queue));
  }

  /** A command's own worker has the project's newest files, so the background one makes way for it. */
  private wantsWorker(taskQueue: string): boolean {
    return this.onDuty().includes(taskQueue) && !this.isPolled(taskQueue);
  }

  private async dropEndedRuns(): Promise<void> {
    if (!this.ports) return;
    const watched = Object.values(this.state.duties).flatMap((duty) => duty.runs);
    const ended = await endedAmong(this.ports.httpPort, watched);
    if (ended.size === 0) return;
    for (const [queue, duty] of Object.entries(this.state.duties)) {
      duty.runs = duty.runs.filter((id) => !ended.has(id));
      if (!duty.untilStop && duty.runs.length === 0) delete this.state.duties[queue];
    }
    if (this.isInCharge()) this.save();
  }

  /** Brings the processes into line with who wants them. */
  private settle(): void {
    if (this.ending) return;
    if (!this.isInCharge()) process.exit(0);
    for (const queue of this.workers.queues) if (!this.wantsWorker(queue)) this.workers.retire(queue);
    if (this.holders.size + this.onDuty().length + this.workers.count === 0) {
      if (Date.now() > this.awaitsFirstUntil) void this.end();
    } else if (this.ports) {
      Promise.all([this.ensureServer(), ...this.onDuty().map((queue) => this.startWorker(queue))]).catch((error) =>
        console.error(messageOf(error)),
      );
    }
  }

  private async end(): Promise<void> {
    this.ending = true;
    await (await this.server?.catch(() => undefined))?.stop();
    if (this.isInCharge()) rmSync(statePath(this.state.root), { force: true });
    process.exit(0);
  }
}
