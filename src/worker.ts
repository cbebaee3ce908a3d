// The worker: where the project, the activities, the workflow bundle and the observers are wired together.
import { Context } from '@temporalio/activity';
import { type InjectedSinks, NativeConnection, Worker } from '@temporalio/worker';
import type { Dependencies } from './activities/context.js';
import { createActivities } from './activities/index.js';
import { createTelemetry } from './activities/telemetry.js';
import { Transcripts } from './activities/transcripts.js';
import { forkPointFrom } from './core/history.js';
import { maskEvent } from './core/masking.js';
import type { RunRef } from './core/run.js';
import { messageOf } from './core/text.js';
import type { TraceEvent } from './core/trace.js';
import { defineProject, type Project, type ProjectDefinition } from './project/project.js';
import { workflowCode } from './temporal/bundle.js';
import { type ConnectionSettings, connectionOrDefault, taskQueueOf, unreachable } from './temporal/connection.js';
import { dataConverterOf } from './temporal/converter.js';
import { readHistory } from './temporal/history.js';
import { createLogger, type LogSetting, logEvent, routeTemporalLogs } from './temporal/logging.js';
import { describeNamespace } from './temporal/namespace.js';
import { OneThreadWorker } from './temporal/sandbox.js';
import type { ErrandSinks } from './workflows/supervise.js';

const SHORT_RETENTION_DAYS = 30;

export type Observer = (run: RunRef, event: TraceEvent) => void;

export interface WorkerSettings {
  /** Settings, or a connection of your own, which stays yours to close. The default is Temporal's client configuration. */
  connection?: ConnectionSettings | NativeConnection;
  /** For a connection of your own. */
  namespace?: string;
  taskQueue?: string;
  /** The default is `warn`. */
  log?: LogSetting;
  /** Each hears every event as it happens, unmasked. After a crash one may come twice. */
  observers?: Observer[];
  /** Model and tool calls at once. The default is 200. */
  concurrency?: number;
  /** How long `shutdown` lets calls in flight go on. The default is five minutes. */
  shutdownGraceMs?: number;
}

export type WorkerOptions = WorkerSettings & ({ project: Project } | ProjectDefinition);

export interface ErrandWorker {
  project: Project;
  /** Polls until `shutdown`. */
  run(): Promise<void>;
  /** Stops polling, lets calls in flight finish, and frees what the worker opened. */
  shutdown(): Promise<void>;
}

async function connect(
  given: WorkerSettings['connection'],
  env: NodeJS.ProcessEnv,
): Promise<{ native: NativeConnection; namespace?: string }> {
  if (given && 'workflowService' in given) return { native: given };
  const { namespace, ...settings } = await connectionOrDefault(given, env);
  // Errand's messages are small. On a local network, compressing them takes more time and memory than sending them.
  const grpcCompression = { codec: settings.tls || settings.apiKey ? 'gzip' : 'none' } as const;
  return {
    native: await NativeConnection.connect({ ...settings, grpcCompression }).catch((error: unknown) =>
      Promise.reject(unreachable(settings, error)),
    ),
    namespace,
  };
}

export async function createWorker(options: WorkerOptions): Promise<ErrandWorker> {
  const {
    connection,
    namespace: named,
    taskQueue,
    log = 'warn',
    observers = [],
    concurrency = 200,
    shutdownGraceMs = 300_000,
    ...source
  } = options;
  const project = 'project' in source ? source.project : await defineProject(source);
  if (!('project' in source)) project.requireModels();
  const { env, storage } = project;
  const logger = createLogger(log, project.redactor);
  routeTemporalLogs(logger);
  project.onStorageError = (error) => logger.warn({ error: messageOf(error) }, 'Storage failed; runs go on');

  const [{ native, namespace = named ?? 'default' }, code, dataConverter, telemetry] = await Promise.all([
    connect(connection, env),
    workflowCode({ sealed: Boolean(env.ERRAND_ENCRYPTION_KEYS) }),
    dataConverterOf(env),
    createTelemetry(env),
  ]);
  const { searchable, retentionDays = Infinity } = await describeNamespace(native, namespace);
  if (retentionDays < SHORT_RETENTION_DAYS) {
    logger.warn(
      `Temporal deletes a closed run's history after ${retentionDays} day(s). Raise it: temporal operator namespace update -n ${namespace} --retention 8760h`,
    );
  }

  const listeners: Observer[] = [
    (run, event) => logEvent(logger, run, event),
    (run, event) =>
      storage.index.apply(
        run,
        event.type === 'model' || event.type === 'tool'
          ? event
          : maskEvent(event, project.agents.get(run.agent)?.reveal),
      ),
    ...(telemetry ? [telemetry.observe] : []),
    ...observers,
  ];
  const dependencies: Dependencies = {
    project,
    searchable,
    transcripts: new Transcripts(),
    forkPoint: (id, step) => forkPointFrom(readHistory(Context.current().client, id), step),
    observe(run, event) {
      for (const listener of listeners) {
        try {
          listener(run, event);
        } catch (error) {
          logger.warn({ runId: run.id, error: messageOf(error) }, 'An observer failed; the run goes on');
        }
      }
    },
  };
  const ended = (_info: unknown, run: RunRef, event: TraceEvent): void => {
    dependencies.transcripts.forget(run.key);
    // They are the sandbox's own objects.
    dependencies.observe(...structuredClone<[RunRef, TraceEvent]>([run, event]));
  };
  const sinks: InjectedSinks<ErrandSinks> = { errand: { ended: { fn: ended } } };

  const [worker] = await Promise.all([
    // Only the SDK's own worker keeps the stacks that Temporal's UI shows.
    (logger.isLevelEnabled('debug') ? Worker : OneThreadWorker).create({
      connection: native,
      namespace,
      taskQueue: taskQueue ?? taskQueueOf(env),
      workflowBundle: { code },
      activities: createActivities(dependencies),
      sinks,
      dataConverter,
      maxConcurrentActivityTaskExecutions: concurrency,
      maxCachedWorkflows: 500,
      // A quick tool holds its run's slot. A longer line waits on the server, where no task time-out is running.
      maxConcurrentWorkflowTaskExecutions: 64,
      // A task that finds no poller is written to the server's database, and may outwait the time-out below.
      workflowTaskPollerBehavior: { type: 'simple-maximum', maximum: 32 },
      // After a crash, a run's next task waits this long for the dead worker.
      stickyQueueScheduleToStartTimeout: 1000,
      // A cancellation reaches an activity only with a heartbeat's reply.
      maxHeartbeatThrottleInterval: 1000,
      shutdownGraceTime: shutdownGraceMs,
    }),
    project.models.warm(),
  ]);

  let running: Promise<void> | undefined;
  const run = (): Promise<void> => {
    running ??= worker.run().finally(async () => {
      await Promise.all([telemetry?.close(), 'project' in source ? storage.index.flush() : project.close()]);
      if (native !== connection) await native.close();
    });
    return running;
  };
  return {
    project,
    run,
    async shutdown() {
      // Temporal frees a worker only at the end of its run.
      const ending = run();
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await ending;
    },
  };
}
