// Runs one attempt of one call, and says truthfully whether anything happened. Retries and people are the workflow's.
import { inspect } from 'node:util';
import { parseDuration } from '../core/duration.js';
import type { JsonObject } from '../core/json.js';
import type { RunRef } from '../core/run.js';
import type { Allow } from '../core/schemas.js';
import { hasRedactionMark, type Redactor } from '../core/secrets.js';
import { clip, messageOf } from '../core/text.js';
import type { Inspection, ToolEffect, ToolOutcome } from '../core/tool.js';
import type { BlobStore, OutputFolder } from '../storage/blobs.js';
import { DeadlineError, withDeadline } from './deadline.js';
import type { ToolContext, ToolDefinition } from './definition.js';
import { ToolError } from './errors.js';
import { pageEnd } from './paging.js';
import { createResultCache } from './result-cache.js';
import { resultText } from './result-text.js';
import { expandHandles, holdsHandle, storeResult, withPreview } from './results.js';
import { validateArguments } from './schema.js';
import { type CallWorkspace, createWorkspace } from './workspace.js';

export interface CallScope {
  run: RunRef;
  inputs: JsonObject;
  allow: Allow;
  output: OutputFolder;
}

export interface Attempt {
  idempotencyKey: string;
  signal: AbortSignal;
  approval?: { by: string };
  /** A longer result is stored, and shown as a preview with its handle. */
  inlineBytes: number;
  /** What to run in place of the tool's fallback, in an eval. */
  standIn?(fallback: ToolDefinition): ToolDefinition;
}

/** `files` is the output folder's listing, when the call may have changed it. */
export type CallOutcome = ToolOutcome & { files?: string[] };

export interface Toolbox {
  /** Validates a call and says what it needs. Changes nothing, and never throws. */
  inspect(tool: ToolDefinition, args: JsonObject, scope: CallScope): Promise<Inspection>;
  /** Throws only when `attempt.signal` aborts. */
  run(tool: ToolDefinition, args: JsonObject, scope: CallScope, attempt: Attempt): Promise<CallOutcome>;
  /** The longest that `run` waits for the tool and its fallback, in ms. Storing the result comes on top. */
  timeoutOf(tool: ToolDefinition): number;
}

export interface ToolboxOptions {
  root: string;
  data?: string;
  blobs: BlobStore;
  redactor: Redactor;
  /** Finds a fallback by name. */
  find(name: string): ToolDefinition | undefined;
}

interface Call {
  tool: ToolDefinition;
  args: JsonObject;
  scope: CallScope;
  files: CallWorkspace;
}

/** A tool's outcome before it is redacted and cut to size. `effect` is unset when the tool never started. */
interface Tried {
  outcome: ToolOutcome;
  effect?: ToolEffect;
}

const DEFAULT_TIMEOUT_MS = 15_000;
const MAX_MESSAGE_BYTES = 4096;
const MAX_DIFF_CHARS = 32_000;
const NOTHING_HAPPENED = new Map<unknown, 'failed' | 'retry' | 'fatal'>([
  ['ToolError', 'failed'],
  ['RetryableError', 'retry'],
  ['FatalError', 'fatal'],
]);

function ownTimeout(tool: ToolDefinition): number {
  return parseDuration(tool.timeout) ?? DEFAULT_TIMEOUT_MS;
}

export function createToolbox({ root, data, blobs, redactor, find }: ToolboxOptions): Toolbox {
  const cache = createResultCache();

  function open(tool: ToolDefinition, args: JsonObject, scope: CallScope): Call {
    return {
      tool,
      args,
      scope,
      files: createWorkspace({ root, data, blobs, allow: scope.allow, output: scope.output }),
    };
  }

  function contextOf(call: Call, signal: AbortSignal, attempt?: Attempt): ToolContext & { files: CallWorkspace } {
    const { run, inputs, allow } = call.scope;
    const { idempotencyKey = '', approval } = attempt ?? {};
    const { id: runId, agent, user } = run;
    return { idempotencyKey, signal, runId, agent, user, inputs, approval, root, allow, files: call.files };
  }

  /** The arguments as the tool takes them, and this call's effect. */
  async function prepare({ tool, args }: Call): Promise<{ input: JsonObject; effect: ToolEffect }> {
    const expanded = holdsHandle(args) ? await expandHandles(blobs, tool, args) : args;
    const checked = await validateArguments(tool, expanded);
    if (!checked.ok) throw new ToolError(checked.message);
    const input = checked.value as JsonObject;
    const effect = tool.effectOf?.(input) ?? tool.effect;
    // A declared read may be run with no claim, and again after a crash.
    if (tool.effect === 'read' && effect !== 'read') {
      throw new ToolError(`${tool.name} did not run: it is declared a read, and its effectOf says "${effect}".`, {
        next: `tell the user to declare effect: '${effect}'. effectOf can only narrow that.`,
      });
    }
    if (effect !== 'read' && hasRedactionMark(JSON.stringify(expanded))) {
      throw new ToolError(`${tool.name} did not run: its arguments hold the mark of a redacted secret.`, {
        cause: 'the text came from a result in which a secret was hidden. Writing the mark would destroy the secret.',
        next: 'leave that part out, or change only the text around it.',
      });
    }
    return { input, effect };
  }

  function fallbackOf(tool: ToolDefinition): ToolDefinition | undefined {
    const other = tool.fallback === undefined ? undefined : find(tool.fallback);
    return other?.effect === 'read' && !other.approval && !other.effectOf ? other : undefined;
  }

  async function tryTool(call: Call, attempt: Attempt): Promise<Tried> {
    const { tool, args } = call;
    let effect: ToolEffect | undefined;
    let returned = false;
    try {
      const text = await withDeadline(ownTimeout(tool), attempt.signal, async (signal) => {
        const prepared = await prepare(call);
        signal.throwIfAborted();
        effect = prepared.effect;
        const produce = async (context: ToolContext): Promise<string> => {
          const value = await tool.run(prepared.input, context);
          returned = true;
          return resultText(tool, value);
        };
        const context = contextOf(call, signal, attempt);
        const lifetimeMs = effect === 'read' ? parseDuration(tool.cache) : undefined;
        return lifetimeMs ? cache.through({ tool: tool.name, args, lifetimeMs }, context, produce) : produce(context);
      });
      return { effect, outcome: { kind: 'done', text } };
    } catch (error) {
      if (returned && effect !== 'read') {
        const text = `${tool.name} was carried out, so do not repeat it. Its result cannot be shown. ${reasonOf(error)}`;
        return { effect, outcome: { kind: 'done', text } };
      }
      attempt.signal.throwIfAborted();
      return { effect, outcome: failureOf(tool, error, effect) };
    }
  }

  async function tryWithFallback(call: Call, attempt: Attempt): Promise<Tried> {
    const first = await tryTool(call, attempt);
    const { outcome, effect } = first;
    const other = effect === 'read' && fallbackOf(call.tool);
    if (!other || outcome.kind === 'done' || outcome.kind === 'fatal') return first;
    const { outcome: second } = await tryTool({ ...call, tool: attempt.standIn?.(other) ?? other }, attempt);
    if (second.kind === 'done') {
      const text = `${call.tool.name} failed, so this result is from ${other.name}:\n${second.text}`;
      return { effect, outcome: { kind: 'done', text } };
    }
    const kind = second.kind === 'fatal' || outcome.kind === 'failed' ? second.kind : outcome.kind;
    return { effect, outcome: { kind, message: `${outcome.message}\nIts fallback failed too: ${second.message}` } };
  }

  function shown(message: string, bytes = MAX_MESSAGE_BYTES): string {
    const text = redactor.text(message);
    const end = pageEnd(text, 0, Math.min(bytes, MAX_MESSAGE_BYTES) - 1);
    return end < text.length ? `${text.slice(0, end)}…` : text;
  }

  async function present({ outcome, effect }: Tried, inlineBytes: number): Promise<ToolOutcome> {
    if (outcome.kind !== 'done') return { ...outcome, message: shown(outcome.message, inlineBytes) };
    const text = redactor.text(outcome.text);
    if (Buffer.byteLength(text) <= inlineBytes) return { kind: 'done', text };
    try {
      return { kind: 'done', ...(await storeResult(blobs, text, inlineBytes)) };
    } catch (error) {
      const problem = shown(`The result could not be stored: ${messageOf(error)}`, 200);
      if (effect === 'read') return { kind: 'retry', message: problem };
      const note = `The call was carried out, so do not repeat it. ${problem}`;
      return { kind: 'done', text: withPreview({ note }, text, inlineBytes) };
    }
  }

  /** Shares what the call wrote. A fault here undoes nothing, so it is only mentioned. */
  async function share({ scope: { output } }: Call, tried: Tried): Promise<Tried & { files?: string[] }> {
    let { outcome } = tried;
    try {
      await output.push();
    } catch (error) {
      const note = `The output files are on this worker only, because sharing them failed: ${messageOf(error)}`;
      if (outcome.kind === 'done') outcome = { kind: 'done', text: `${note}\n${outcome.text}` };
    }
    return { ...tried, outcome, files: await output.list().catch(() => undefined) };
  }

  return {
    async inspect(tool, args, scope) {
      const call = open(tool, args, scope);
      try {
        return await withDeadline(ownTimeout(tool), undefined, async (signal): Promise<Inspection> => {
          const { input, effect } = await prepare(call);
          const context = contextOf(call, signal);
          const diff = await tool.preview?.(input, context);
          const asks = typeof tool.approval === 'function' ? await tool.approval(input, context) : tool.approval;
          const approval = Boolean(asks ?? effect !== 'read');
          return { kind: 'valid', effect, approval, ...(diff && { diff: shownDiff(redactor.text(diff)) }) };
        });
      } catch (error) {
        const refused = NOTHING_HAPPENED.has(nameOf(error));
        const message = refused ? messageOf(error) : `${tool.name} did not run: ${reasonOf(error)}`;
        return { kind: 'invalid', message: shown(message) };
      } finally {
        await call.files.close().catch(() => undefined);
      }
    },

    async run(tool, args, scope, attempt) {
      const call = open(tool, args, scope);
      try {
        const tried = await tryWithFallback(call, attempt);
        if (!call.files.mayHaveWritten) return await present(tried, attempt.inlineBytes);
        const shared = await share(call, tried);
        return { ...(await present(shared, attempt.inlineBytes)), ...(shared.files && { files: shared.files }) };
      } finally {
        await call.files.close().catch(() => undefined);
      }
    },

    timeoutOf(tool) {
      const other = fallbackOf(tool);
      return ownTimeout(tool) + (other ? ownTimeout(other) : 0);
    },
  };
}

function nameOf(error: unknown): unknown {
  return (Object(error) as Partial<Error>).name;
}

/** With its cause, since `fetch failed` alone says nothing. */
function reasonOf(error: unknown): string {
  if (typeof error !== 'object' || error === null) return String(error);
  const { message, cause } = error as Partial<Error>;
  if (typeof message !== 'string') return inspect(error);
  return cause instanceof Error ? `${message} (${cause.message})` : message;
}

/** What a throw says about the deed. `effect` is undefined when the tool had not started. */
function failureOf(tool: ToolDefinition, error: unknown, effect: ToolEffect | undefined): ToolOutcome {
  const declared = NOTHING_HAPPENED.get(nameOf(error));
  if (declared) return { kind: declared, message: messageOf(error) };
  const message = `${tool.name} failed: ${reasonOf(error)}`;
  if (error instanceof DeadlineError) return { kind: effect ? 'unknown' : 'retry', message };
  return { kind: effect === undefined || effect === 'read' ? 'failed' : 'unknown', message };
}

function shownDiff(diff: string): string {
  if (diff.length <= MAX_DIFF_CHARS) return diff;
  return `${clip(diff, MAX_DIFF_CHARS)}\n[The change goes on: ${diff.length - MAX_DIFF_CHARS} more characters are not shown.]`;
}
