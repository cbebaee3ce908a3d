import type { Json, JsonObject } from '../core/json.js';
import type { ModelOutcome, ModelRequest } from '../core/model.js';
import type { CheckResult, Citation } from '../core/run.js';
import type { RecordedTool } from '../core/setup.js';
import type { ToolOutcome } from '../core/tool.js';
import type { Entry } from '../core/transcript.js';
import type { TokenUsage } from '../core/usage.js';
import type { BlobStore, OutputFolder } from '../storage/blobs.js';
import type { CheckFunction, CheckSpec, Critique } from './spec.js';

export type Judge = (request: ModelRequest) => Promise<ModelOutcome>;

export interface VerifyInput {
  answer: string;
  task: string;
  inputs: JsonObject;
  instructions: string;
  checks: CheckSpec[];
  outputSchema?: JsonObject;
  acceptance: string[];
  critique?: Critique;
  grounding: boolean;
  tools: Pick<RecordedTool, 'name' | 'effect' | 'control' | 'unlockedBy'>[];
  /** A person reads the answer and may reply to it. */
  chat: boolean;
  /** The whole run in order, archive included. It may be read more than once. */
  entries(): AsyncIterable<Entry>;
  blobs: BlobStore;
  output: OutputFolder;
  root: string;
  runCommand(name: string, args: JsonObject): Promise<ToolOutcome>;
  findFunction(name: string): Promise<CheckFunction>;
  judge: Judge;
  signal: AbortSignal;
}

export interface Verdict {
  passed: boolean;
  /** Everything passed, and code examined something. */
  verified: boolean;
  /** Grounding ran and found nothing untraced, so a parent run may take the answer as evidence. */
  grounded: boolean;
  checks: CheckResult[];
  citations: Citation[];
  output?: Json;
  usage?: TokenUsage;
  /** How many figures, identifiers and quotations did not trace. */
  ungrounded: number;
}
