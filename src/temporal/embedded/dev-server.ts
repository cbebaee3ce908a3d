import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { request } from 'node:http';
import { dirname } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { findTemporalCli } from './binary.js';
import { freePorts, isListening, LOOPBACK } from './ports.js';

const SETTINGS = {
  // Without these two, a step costs ten times as much.
  'history.transferProcessorMaxPollRPS': 10_000,
  'system.enableActivityEagerExecution': true,
  // For each new task the server walks all those since it last took stock, which by default it does twice a minute.
  'history.transferProcessorUpdateAckInterval': '2s',
  // How long a run waits after its worker dies inside a workflow task.
  'history.defaultWorkflowTaskTimeout': '5s',
  // By default no timer or time-out fires sooner than a second after it is set.
  'history.timerProcessorMaxTimeShift': '100ms',
  // Each such span is read by itself. At the default of 20 a second, timers under load fell up to a minute behind.
  'history.timerProcessorMaxPollRPS': 1000,
  // Without it, a worker that has shut down is listed as polling for another minute, and commands wait for it.
  'frontend.enableCancelWorkerPollsOnShutdown': true,
  // SQLite reads past fired timers to find the next, until they are deleted, which by default is twice a minute.
  'history.timerProcessorUpdateAckInterval': '2s',
  // The development server would read its metadata again for each use of a search attribute.
  'system.forceSearchAttributesCacheRefreshOnRead': false,
  // One machine gains nothing from partitions, and a task in one of them can miss a worker that polls another.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};
const SEARCH_ATTRIBUTES = ['ErrandAgent', 'ErrandState'];
const RETENTION = `${30 * 365 * 86_400}s`;
const TIMER_SLACK_NS = 2_000_000;
/** At Go's default of 100, collecting garbage takes a tenth of the busy server's CPU. */
const GOGC = '200';
const START_TIMEOUT_MS = 60_000;
const MAX_COMPLAINT = 100_000;
/** How often the server rereads its namespaces: its own default, and what a new file gets. */
const REFRESH_MS = { usual: 2000, newFile: 200 };

export interface DevServerOptions {
  /** The SQLite file. Without one, everything is in memory. */
  file?: string;
  /** Each port that is left out is a free one. */
  port?: number;
  httpPort?: number;
  uiPort?: number;
  /** The UI is served when this or `uiPort` is set. */
  ui?: boolean;
  /** False registers none, as on a stock server. */
  searchAttributes?: boolean;
  /** More dynamic configuration, which wins over Errand's. */
  settings?: Record<string, string | number | boolean>;
  /** Temporal's CLI; by default it is found from `env`. */
  cli?: string;
  env?: NodeJS.ProcessEnv;
  /** Hears the server's own errors. */
  log?(text: string): void;
}

export interface DevServer {
  address: string;
  port: number;
  /** Temporal's HTTP API. */
  httpPort: number;
  uiPort?: number;
  pid: number;
  /** Tells this process from any other that later has its ports; see `launchAt`. */
  launch: string;
  exited: Promise<void>;
  /** Every write is already on disk, so this kills at once: a polite stop takes a second and saves nothing more. */
  stop(): Promise<void>;
}

/** One call of Temporal's HTTP API; undefined when nothing answers. `fetch` would add 40 ms to a cold start. */
export function callHttpApi<Reply>(
  port: number,
  path: string,
  body?: object,
): Promise<{ status: number; body: Reply } | undefined> {
  return new Promise((resolve) => {
    const options = { host: LOOPBACK, port, path, method: body ? 'POST' : 'GET', agent: false };
    request({ ...options, signal: AbortSignal.timeout(3000) }, (response) => {
      json(response).then(
        (reply) => resolve({ status: response.statusCode ?? 0, body: reply as Reply }),
        () => resolve(undefined),
      );
    })
      .on('error', () => resolve(undefined))
      .end(body && JSON.stringify(body));
  });
}

interface Namespace {
  namespaceInfo?: { data?: { errandLaunch?: string } };
  config?: { workflowExecutionRetentionTtl?: string };
}

async function describeNamespace(httpPort: number): Promise<Namespace | undefined> {
  const reply = await callHttpApi<Namespace>(httpPort, '/api/v1/namespaces/default');
  return reply?.status === 200 ? reply.body : undefined;
}

/** The `launch` of the server that answers at this port, if one does. */
export async function launchAt(httpPort: number): Promise<string | undefined> {
  return (await describeNamespace(httpPort))?.namespaceInfo?.data?.errandLaunch;
}

/** Ends `child` when this process ends, even by SIGKILL, which closes the pipe. On Windows, Node's job object does it. */
function tieToThisProcess(child: ChildProcess): void {
  if (process.platform === 'win32' || !child.pid) return;
  const watcher = spawn('/bin/sh', ['-c', 'read _ || kill -9 "$0"', String(child.pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watcher.on('error', () => {}).stdin.on('error', () => {});
  child.once('exit', () => watcher.stdin.end('\n'));
}

/**
 * Go's monitor thread wakes every 20 µs while the server works, which took a quarter of its CPU on a virtual machine.
 * Linux lets a process's timers be late by its slack, so that the thread wakes far less often.
 */
function withTimerSlack(command: string, args: string[]): [string, string[]] {
  if (process.platform !== 'linux') return [command, args];
  const script = `echo ${TIMER_SLACK_NS} 2>/dev/null >/proc/self/timerslack_ns; exec "$0" "$@"`;
  return ['/bin/sh', ['-c', script, command, ...args]];
}

function flags(name: string, values: string[]): string[] {
  return values.flatMap((value) => [name, value]);
}

/** A panic gives its cause first, and then a long stack. */
function causeIn(complaint: string): string {
  return complaint
    .replace(/^goroutine \d.*/ms, '')
    .trim()
    .slice(-1000);
}

async function launchServer(cli: string, options: DevServerOptions): Promise<DevServer> {
  const { file } = options;
  const [anyPort = 0, anyHttpPort = 0, anyUiPort] = await freePorts(3);
  const { port = anyPort, httpPort = anyHttpPort, uiPort = options.ui ? anyUiPort : undefined } = options;
  for (const wanted of [port, httpPort, uiPort]) {
    if (wanted && (await isListening(wanted))) throw new Error(`Port ${wanted} is in use by another program.`);
  }
  const refreshMs = file && !existsSync(file) ? REFRESH_MS.newFile : REFRESH_MS.usual;
  if (file) mkdirSync(dirname(file), { recursive: true });
  const settings = { ...SETTINGS, 'system.namespaceCacheRefreshInterval': `${refreshMs}ms`, ...options.settings };
  const child = spawn(
    ...withTimerSlack(cli, [
      ...['server', 'start-dev', '--log-level', 'error', '--ip', LOOPBACK, '--port', `${port}`],
      ...['--http-port', `${httpPort}`, ...(uiPort ? ['--ui-port', `${uiPort}`] : ['--headless'])],
      ...(file ? ['--db-filename', file, ...flags('--sqlite-pragma', ['journal_mode=WAL', 'synchronous=FULL'])] : []),
      ...flags(
        '--search-attribute',
        options.searchAttributes === false ? [] : SEARCH_ATTRIBUTES.map((name) => `${name}=Keyword`),
      ),
      ...flags(
        '--dynamic-config-value',
        Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`),
      ),
    ]),
    { stdio: ['ignore', 'ignore', 'pipe'], env: { GOGC, ...(options.env ?? process.env) }, windowsHide: true },
  );
  tieToThisProcess(child);
  let complaint = '';
  let running = true;
  const hear = (text: string): void => {
    complaint = (complaint + text).slice(-MAX_COMPLAINT);
    options.log?.(text);
  };
  child.on('error', (error) => hear(error.message));
  child.stderr.setEncoding('utf8').on('data', hear);
  const exited = new Promise<void>((resolve) => {
    child.once('close', () => {
      running = false;
      resolve();
    });
  });
  const stop = (): Promise<void> => {
    child.kill('SIGKILL');
    return exited;
  };

  const deadline = Date.now() + START_TIMEOUT_MS;
  async function until<Value>(attempt: () => Promise<Value | undefined | false>): Promise<Value> {
    while (running && Date.now() < deadline) {
      const value = await attempt();
      if (value) return value;
      await sleep(15);
    }
    await stop();
    throw new Error(`Temporal's server (${cli}) did not start: ${causeIn(complaint) || 'it gave no reason'}`);
  }

  const launch = randomUUID();
  const { config } = await until(() => describeNamespace(httpPort));
  const update = {
    updateInfo: { data: { errandLaunch: launch } },
    config: { workflowExecutionRetentionTtl: RETENTION },
  };
  await until(async () => (await callHttpApi(httpPort, '/cluster/namespaces/default/update', update))?.status === 200);
  // A run that closed before the server reread its namespace would still be deleted after a day.
  if (file && config?.workflowExecutionRetentionTtl !== RETENTION) await sleep(refreshMs * 1.5);
  return { address: `${LOOPBACK}:${port}`, port, httpPort, uiPort, pid: child.pid ?? 0, launch, exited, stop };
}

/** Starts Temporal's development server on loopback, set up for Errand. It never outlives the calling process. */
export async function startDevServer(options: DevServerOptions = {}): Promise<DevServer> {
  const cli = options.cli ?? (await findTemporalCli(options.env));
  // A port that was free when it was chosen can be taken before the server binds it.
  for (let attempt = 1; ; attempt++) {
    try {
      return await launchServer(cli, options);
    } catch (error) {
      if (attempt === 3 || !/in use|Only one usage/i.test(String(error))) throw error;
      await sleep(100);
    }
  }
}
