import { type ChildProcess, fork } from 'node:child_process';
import type { BackgroundRequest } from './channel.js';

/** What the keeper sends a background worker when it starts. It answers `{}` once it polls, or `{error}`. */
export interface Assignment {
  root: string;
  address: string;
  taskQueue: string;
}

type Source = Pick<BackgroundRequest, 'env' | 'version'>;

interface Running {
  child: ChildProcess;
  version?: string;
  /** Resolves to what went wrong, if it could not start. */
  started: Promise<string | undefined>;
}

/** The keeper's worker processes, at most one polling each task queue. */
export class BackgroundWorkers {
  private readonly polling = new Map<string, Running>();
  private readonly alive = new Set<ChildProcess>();

  constructor(
    private readonly program: string,
    private readonly onExit: () => void,
  ) {}

  /** Includes those that were retired and still finish their calls. */
  get count(): number {
    return this.alive.size;
  }

  get queues(): string[] {
    return [...this.polling.keys()];
  }

  ensure(assignment: Assignment, { env, version }: Source): Promise<string | undefined> {
    const { taskQueue } = assignment;
    const current = this.polling.get(taskQueue);
    if (current && (!version || version === current.version)) return current.started;
    this.retire(taskQueue);
    const child = fork(this.program, { cwd: assignment.root, env, execArgv: [], stdio: ['ignore', 1, 2, 'ipc'] });
    this.alive.add(child);
    const started = new Promise<string | undefined>((resolve) => {
      child.once('message', (message: { error?: string }) => resolve(message.error));
      child.on('error', (error) => resolve(error.message));
      child.once('close', () => {
        const expected = this.polling.get(taskQueue)?.child !== child;
        resolve(expected ? undefined : 'The background worker ended as it started; see .errand/server.log.');
        if (!expected) this.polling.delete(taskQueue);
        this.alive.delete(child);
        this.onExit();
      });
    });
    child.send(assignment);
    this.polling.set(taskQueue, { child, version, started });
    return started;
  }

  /** The worker stops polling and ends when its calls in flight have. A message does it, since Windows has no SIGTERM. */
  retire(taskQueue: string): void {
    this.polling.get(taskQueue)?.child.send('retire', () => {});
    this.polling.delete(taskQueue);
  }
}
