// The public exports. Temporal loads only when a client or a worker is made, so a tool's file imports this cheaply.
import type { ClientOptions, ErrandClient } from './starter.js';
import type { ErrandWorker, WorkerOptions } from './worker.js';

export type { CheckContext, CheckFunction } from './checks/spec.js';
export type { BatchInput, BatchProgress, BatchResult, ItemResult } from './core/batch.js';
export { ConfigError, RunError } from './core/errors.js';
export type { Json, JsonObject } from './core/json.js';
export type { DecideReply, Decision, PendingRequest } from './core/requests.js';
export type {
  Brief,
  CheckResult,
  Effect,
  RunInput,
  RunRef,
  RunResult,
  RunState,
  RunStatus,
  RunSummary,
} from './core/run.js';
export type { RunEvent, TraceEvent } from './core/trace.js';
export type { Usage } from './core/usage.js';
export type { AgentDefinition } from './project/agent.js';
export * from './project/authoring.js';
export type { Project } from './project/project.js';
export type { ConnectionSettings } from './temporal/connection.js';
export type { ScheduleOptions, ScheduleSummary } from './temporal/schedules.js';
export type { ToolContext, ToolDefinition } from './tools/definition.js';
export type { ClientOptions, ErrandClient, ErrandWorker, WorkerOptions };

export async function createClient(options?: ClientOptions): Promise<ErrandClient> {
  return (await import('./starter.js')).createClient(options);
}

export async function createWorker(options: WorkerOptions): Promise<ErrandWorker> {
  return (await import('./worker.js')).createWorker(options);
}

/** Reads a project folder, for `createWorker({project})`. */
export const loadProject: typeof import('./project/project.js').loadProject = async (...args) =>
  (await import('./project/project.js')).loadProject(...args);
