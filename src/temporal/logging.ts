import { makeTelemetryFilterString, Runtime, type Logger as TemporalLogger } from '@temporalio/worker';
import { type DestinationStream, type LevelWithSilent, type Logger, pino } from 'pino';
import { mask } from '../core/masking.js';
import type { RunRef } from '../core/run.js';
import type { Redactor } from '../core/secrets.js';
import { clip } from '../core/text.js';
import type { TraceEvent } from '../core/trace.js';

/** A level, for JSON lines on stderr, or a stream that takes every line from `info` up. */
export type LogSetting = LevelWithSilent | DestinationStream;

export function createLogger(setting: LogSetting, redactor: Redactor): Logger {
  const level = typeof setting === 'string' ? setting : 'info';
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: (line) => redactor.text(line) },
    },
    typeof setting === 'string' ? process.stderr : setting,
  );
}

/** Temporal's runtime belongs to the process. A host service that has set it up already keeps its own logger. */
export function routeTemporalLogs(logger: Logger): void {
  const forward =
    (level: 'debug' | 'warn' | 'error') =>
    (message: string, meta?: Record<string, unknown>): void => {
      const { error, workflowId } = meta ?? {};
      if (logger.isLevelEnabled(level))
        logger[level](
          {
            runId: workflowId,
            error: error && mask(clip(String(error instanceof Error ? error.stack : error), 2000)).text,
          },
          clip(message, 2000),
        );
    };
  const methods = {
    trace: (): void => {},
    debug: (): void => {},
    info: forward('debug'),
    warn: forward('warn'),
    error: forward('error'),
  };
  const adapter: TemporalLogger = {
    ...methods,
    log: (level, message, meta) => methods[level.toLowerCase() as keyof typeof methods](message, meta),
  };
  try {
    const logging = { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} };
    const runtime = Runtime.install({ logger: adapter, shutdownSignals: [], telemetryOptions: { logging } });
    // To sort lines by time, the SDK would hold each for a while, and at these levels they carry whole payloads.
    Object.assign(runtime.logger, { trace: methods.trace, debug: methods.debug });
  } catch {
    // It was installed before.
  }
}

/** What a log line says of an event: decisions, outcomes and sizes, never a model's or a tool's text. */
function fieldsOf(event: TraceEvent): Record<string, unknown> | undefined {
  const safe = (text: string | undefined): string | undefined => text && mask(clip(text, 500)).text;
  switch (event.type) {
    case 'model': {
      const { outcome, model, calls, ms, usage, contextTokens } = event;
      return {
        decision: outcome === 'reply' && calls.length === 0 ? 'answer' : calls.map(({ name }) => name).join(','),
        outcome,
        model,
        ms,
        ...usage,
        contextTokens,
      };
    }
    case 'tool':
      return {
        tool: event.tool,
        outcome: event.ok ? 'done' : 'failed',
        ms: event.ms,
        bytes: event.stored?.bytes ?? Buffer.byteLength(event.text),
      };
    case 'fault':
      return { [event.of]: event.name, kind: event.kind, attempt: event.attempt, message: safe(event.message) };
    case 'request':
      return { request: event.request.id, kind: event.request.kind, tool: event.request.tool };
    case 'decision':
      return { request: event.id, action: event.action, by: event.by, identity: event.identity };
    case 'checks':
      return {
        passed: event.passed,
        failed: event.checks.filter(({ passed }) => !passed).map(({ name }) => safe(name)),
      };
    case 'summary':
      return { replaced: event.replaced, by: event.by };
    case 'state':
      return { state: event.state };
    case 'ended': {
      const { status, reason, verified, message, usage } = event.result;
      return { status, reason, verified, message: safe(message), ...usage };
    }
    default:
      return undefined;
  }
}

export function logEvent(logger: Logger, run: RunRef, event: TraceEvent): void {
  const level = event.type === 'fault' ? 'warn' : 'info';
  if (logger.isLevelEnabled(level))
    logger[level]({ runId: run.id, agent: run.agent, step: event.step, ...fieldsOf(event) }, event.type);
}
