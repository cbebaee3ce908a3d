// The keeper's process. A command starts it detached, with the project, Temporal's CLI and the worker's module.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { openChannel, reachKeeper } from './channel.js';
import { launchAt } from './dev-server.js';
import { Keeper } from './keeper.js';
import { isListening, listen } from './ports.js';
import { folderIdentity, type KeeperState, type Ports, readState, statePath } from './state.js';

/** Temporal's own. Only the keeper that listens at `CLAIM_PORT` takes them, so two projects never race for them. */
const USUAL_PORTS: Ports = { port: 7233, httpPort: 7243, uiPort: 8233 };
const CLAIM_PORT = 7232;

/** Two servers must never share a file, so one that outlived its keeper is ended, once it has proved to be that one. */
async function endStray({ server }: KeeperState): Promise<void> {
  if (!server || (await launchAt(server.httpPort)) !== server.launch) return;
  try {
    process.kill(server.pid, 'SIGKILL');
  } catch {
    // It was already on its way out.
  }
  for (let tries = 0; tries < 100 && (await isListening(server.port)); tries++) await sleep(20);
}

async function takeCharge(root: string, cli: string, workerProgram: string): Promise<void> {
  const folder = folderIdentity(root);
  const found = readState(root);
  const before = found && (found.folder === folder || found.root === root) ? found : undefined;
  if (before?.folder === folder) await endStray(before);

  const door = createServer();
  const earlier = before?.server?.port === USUAL_PORTS.port ? undefined : before?.server;
  const port = await listen(door, earlier ? 0 : CLAIM_PORT).catch(() => listen(door, 0));
  const key = randomUUID();
  const keeper = new Keeper(
    { root, folder, pid: process.pid, port, key, proof: randomUUID(), duties: before?.duties ?? {} },
    { cli, workerProgram, ports: earlier ?? (port === CLAIM_PORT ? USUAL_PORTS : {}) },
  );
  door.on('connection', async (socket) => {
    const channel = openChannel(socket);
    const greeting = await channel.receive<{ key?: string } | null>();
    if (greeting?.key === key) await keeper.serve(channel);
    else channel.close();
  });
}

const [root = '', cli = '', workerProgram = ''] = process.argv.slice(2);
const unlock = await lock(statePath(root), {
  realpath: false,
  stale: 5000,
  retries: { retries: 600, factor: 1, minTimeout: 25 },
});
const other = await reachKeeper(root);
if (!other) await takeCharge(root, cli, workerProgram);
await unlock();
other?.close();
