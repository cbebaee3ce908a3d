import type { z } from 'zod';
import type { JsonObject } from '../core/json.js';
import type { Allow } from '../core/schemas.js';
import type { ToolEffect } from '../core/tool.js';

/** The files that a call may touch. Every refusal is a `ToolError`. */
export interface Workspace {
  /** The real path of a file or folder that the run may read: under `allow.read`, its own output, or a handle. */
  readable(path: string): Promise<string>;
  /** Where a write to `path` lands: under `allow.write` when it points there, otherwise in the output folder. */
  writable(path: string): Promise<{ path: string; inOutput: boolean }>;
  /** The run's output folder, made if need be. */
  outputDir(): Promise<string>;
  /** How to name a real path to the model. */
  display(realPath: string): string;
}

export interface ToolContext {
  /** The same for every attempt of one call, and different for every other call. */
  idempotencyKey: string;
  /** Aborts on a time-out or a cancel. */
  signal: AbortSignal;
  runId: string;
  agent: string;
  user?: string;
  inputs: JsonObject;
  /** Who approved this call, when somebody was asked. */
  approval?: { by: string };
  /** The project folder. */
  root: string;
  /** The agent's permissions: the stricter of those recorded at the start of the run and today's. */
  allow: Allow;
  files: Workspace;
}

export type ArgumentsOf<Input> = Input extends z.ZodType ? z.output<Input> : JsonObject;

export interface ToolDefinition<Input extends z.ZodType | JsonObject = z.ZodType | JsonObject> {
  name: string;
  description: string;
  /** A zod object or a plain JSON Schema. */
  input: Input;
  effect: ToolEffect;
  /** Narrows `effect` for one call, as a GET is only a read. */
  effectOf?(args: ArgumentsOf<Input>): ToolEffect;
  /** By default effects need approval and reads do not. */
  approval?: boolean | ToolHook<Input, boolean>;
  /**
   * Runs before anybody is asked, and must change nothing. It may refuse the call with a `ToolError`, or return a
   * diff to show the approver.
   */
  preview?: ToolHook<Input, string | undefined>;
  /** Such as `30s`. The default is 15 s. */
  timeout?: string;
  /** A schema that the result must fit. */
  output?: z.ZodType | JsonObject;
  group?: string;
  /** For reads: a tool that gets the same arguments when this one fails. */
  fallback?: string;
  /** For reads: how long a result may be reused, such as `10m`. */
  cache?: string;
  /** For reads: it ends within two seconds, and runs as a local activity. */
  quick?: boolean;
  /** Calls at once, across all workers. */
  concurrency?: number;
  /** Arguments that take a result's handle as it is. In any other, a handle stands for the result's content. */
  handles?: string[];
  run(args: ArgumentsOf<Input>, context: ToolContext): unknown;
}

// A method's type, so that a tool with its own arguments still fits a list of tools.
type ToolHook<Input, Result> = {
  hook(args: ArgumentsOf<Input>, context: ToolContext): Result | Promise<Result>;
}['hook'];

/** Adds types and nothing else. */
export function defineTool<Input extends z.ZodType | JsonObject>(tool: ToolDefinition<Input>): ToolDefinition<Input> {
  return tool;
}
