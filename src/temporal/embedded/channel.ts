// How a command talks to its project's keeper: JSON lines over loopback, one reply for each request.
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { LOOPBACK } from './ports.js';
import { folderIdentity, type Ports, readState } from './state.js';

const GREETING_TIMEOUT_MS = 5000;

export interface BackgroundRequest {
  taskQueue: string;
  until: 'stop' | { run: string };
  env: NodeJS.ProcessEnv;
  /** A background worker that was started from another version of the project is replaced. */
  version?: string;
}

export type Request =
  | { op: 'server' }
  /** This command polls `taskQueue` itself; without one, it no longer does. */
  | { op: 'work'; taskQueue?: string }
  | ({ op: 'background' } & BackgroundRequest)
  | { op: 'stop' }
  | { op: 'leave' };

export interface Reply {
  error?: string;
  ports?: Ports;
  hasWorkers?: boolean;
  /** After `leave`: how many other commands hold the server, whether a background worker does, and for which runs. */
  left?: { commands: number; background: boolean; runs?: string[] };
}

export interface Channel {
  send(message: object): void;
  /** Undefined once the other side has gone. */
  receive<Message>(): Promise<Message | undefined>;
  closed: Promise<void>;
  close(): void;
}

export function openChannel(socket: Socket): Channel {
  const reader = createInterface({ input: socket.setNoDelay(true) });
  const lines = reader[Symbol.asyncIterator]();
  // Whatever the error, the socket closes next.
  reader.on('error', () => {});
  socket.on('error', () => {}).once('close', () => reader.close());
  return {
    send: (message) => void socket.write(`${JSON.stringify(message)}\n`),
    receive: () =>
      lines
        .next()
        .then(({ value }) => value && JSON.parse(value))
        .catch(() => undefined),
    closed: new Promise((resolve) => socket.once('close', () => resolve())),
    close: () => void socket.destroy(),
  };
}

/** The keeper of exactly this folder, if it is alive. */
export async function reachKeeper(root: string): Promise<Channel | undefined> {
  const state = readState(root);
  if (!state || state.folder !== folderIdentity(root)) return undefined;
  const channel = openChannel(connect(state.port, LOOPBACK));
  const timer = setTimeout(channel.close, GREETING_TIMEOUT_MS);
  channel.send({ key: state.key });
  const reply = await channel.receive<{ proof?: string } | null>();
  clearTimeout(timer);
  if (reply?.proof === state.proof) return channel;
  channel.close();
  return undefined;
}
