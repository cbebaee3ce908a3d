import { hash as hashText } from 'node:crypto';
import { Context } from '@temporalio/activity';
import { canonicalJson } from '../core/json.js';
import type { CallEnded, CallFaulted, ToolInput, ToolResult } from '../core/records.js';
import type { RunRef } from '../core/run.js';
import { outputPath } from '../core/run-key.js';
import type { Setup } from '../core/setup.js';
import { messageOf } from '../core/text.js';
import { stricterEffect } from '../core/tool.js';
import type { StoredResult, ToolEntry } from '../core/transcript.js';
import type { ToolDefinition } from '../tools/definition.js';
import { storeResult, withPreview } from '../tools/results.js';
import { searchHistoryTool } from '../tools/search-history.js';
import type { CallOutcome } from '../tools/toolbox.js';
import { readArchive, withWholeResults } from './archive.js';
import { Claim } from './claim.js';
import { alive, type Dependencies, reported, setupOf, stopwatch } from './context.js';
import { bind, gone } from './inspect.js';
import { rehearsedTool } from './rehearsal.js';
import { digest, hashOf } from './transcripts.js';

const MAX_FILES = 1000;

export interface CallEnding extends Pick<ToolInput, 'step' | 'call' | 'inlineBytes'> {
  run: RunRef;
  ok: boolean;
  text: string;
}

function ended(
  dependencies: Dependencies,
  { run, step, call, ok, text }: CallEnding,
  extra: { ms: number; stored?: StoredResult; files?: string[] },
): CallEnded {
  const entry: ToolEntry = { role: 'tool', step, callId: call.id, tool: call.name, ok, text, stored: extra.stored };
  const hash = hashOf(entry);
  dependencies.transcripts.keepEntry(run.key, hash, entry);
  const fingerprint = digest(`${call.name}${canonicalJson(call.arguments)}${text}`).slice(0, 11);
  const files = extra.files?.slice(0, MAX_FILES).map((name) => outputPath(run, name));
  return reported(dependencies, run, { type: 'result', entry, hash, fingerprint, ms: extra.ms, files });
}

/** Records a result that the workflow made: a person's answer, a refusal, a sub-agent's report. */
export async function endCall(dependencies: Dependencies, ending: CallEnding): Promise<CallEnded> {
  const { redactor, storage } = dependencies.project;
  const whole = redactor.text(ending.text);
  const fits = Buffer.byteLength(whole) <= ending.inlineBytes;
  const { text, stored } = fits
    ? { text: whole, stored: undefined }
    : await storeResult(storage.blobs, whole, ending.inlineBytes).catch(() => ({
        text: withPreview({ note: 'Only the start could be kept.' }, whole, ending.inlineBytes),
        stored: undefined,
      }));
  return ended(dependencies, { ...ending, text }, { ms: 0, stored });
}

/** Null when this worker lacks the run's setup: the workflow then calls again with it. */
export async function callQuickTool(
  dependencies: Dependencies,
  input: ToolInput,
  given?: Setup,
): Promise<ToolResult | null> {
  if (given) dependencies.transcripts.keepSetup(input, given);
  const setup = given ?? dependencies.transcripts.cachedSetup(input);
  return setup ? alive(dependencies, (signal) => attempt(dependencies, input, setup, signal, async () => {})) : null;
}

export function callTool(dependencies: Dependencies, input: ToolInput): Promise<ToolResult> {
  const claim = input.effect === 'write' ? new Claim(Context.current()) : undefined;
  let started = false;
  const start = async (): Promise<void> => {
    await claim?.take();
    started = true;
  };
  const work = async (signal: AbortSignal): Promise<ToolResult> => {
    let setup: Setup | undefined;
    try {
      setup = await setupOf(dependencies, input);
      return await attempt(dependencies, input, setup, signal, start);
    } catch (error) {
      if (input.effect === 'read' && (signal.aborted || !setup)) throw error;
      // An effect always says how far it got, also when it is cancelled.
      const message = signal.aborted
        ? 'the call was stopped before it ended.'
        : dependencies.project.redactor.text(messageOf(error));
      const fault = faultOf(input, started ? 'unknown' : 'retry', message, 0);
      return setup ? reported(dependencies, setup.run, fault) : fault;
    }
  };
  return alive(dependencies, work, claim?.beat);
}

function faultOf(
  { step, call, attempt }: ToolInput,
  kind: CallFaulted['kind'],
  message: string,
  ms: number,
): CallFaulted {
  return { type: 'tool-fault', kind, step, name: call.name, attempt, message, ms };
}

/** One attempt. `start` is the last thing before the tool itself, and throws when it must not run. */
async function attempt(
  dependencies: Dependencies,
  input: ToolInput,
  setup: Setup,
  signal: AbortSignal,
  start: () => Promise<void>,
): Promise<ToolResult> {
  const { project } = dependencies;
  const { run } = setup;
  const { call, approvedBy, inlineBytes } = input;
  const refuse = (text: string): CallEnded => ended(dependencies, { ...input, run, ok: false, text }, { ms: 0 });
  const recorded = setup.tools.find(({ name }) => name === call.name);
  const bound = recorded && (await bind(project, setup, recorded));
  if (!bound) return refuse(gone(call.name));
  if (!bound.plain) {
    const inspection = await bound.inspect(call.arguments);
    if (inspection.kind === 'invalid') return refuse(inspection.message);
    const stale = input.approvedDiff !== undefined && input.approvedDiff !== inspection.diff;
    if (
      stale ||
      (inspection.approval && approvedBy === undefined) ||
      stricterEffect(input.effect, inspection.effect) !== input.effect
    ) {
      return { type: 'stricter', inspection, stale };
    }
  }

  const { concurrency } = bound.tool;
  const request = {
    key: `tool:${call.name}`,
    limits: { concurrency },
    tokens: 0,
    holdMs: recorded.timeoutMs + 5000,
    ticket: input.ticket,
  };
  const admission =
    concurrency === undefined
      ? undefined
      : await project.storage.limiter.enter({ ...request, priority: setup.priority ?? 'interactive' });
  if (admission?.kind === 'wait') return { type: 'deferred', ms: admission.ms, ticket: admission.ticket };
  const elapsed = stopwatch();
  let outcome: CallOutcome;
  try {
    signal.throwIfAborted();
    await start();
    const approval = approvedBy === undefined ? undefined : { by: approvedBy };
    const { blobs } = project.storage;
    const tool =
      call.name === 'search_history'
        ? searchHistoryTool(() => withWholeResults(blobs, readArchive(blobs, input.archive)))
        : bound.tool;
    const standIn =
      setup.rehearsal && ((other: ToolDefinition): ToolDefinition => rehearsedTool(project, setup, other));
    outcome = await project.toolbox.run(tool, call.arguments, bound.scope, {
      idempotencyKey: idempotencyKey(input),
      signal,
      approval,
      inlineBytes,
      standIn,
    });
  } finally {
    admission?.leave({});
  }
  const { files } = outcome;
  if (outcome.kind === 'done')
    return ended(
      dependencies,
      { ...input, run, ok: true, text: outcome.text },
      { ms: elapsed(), stored: outcome.stored, files },
    );
  if (outcome.kind === 'failed')
    return ended(dependencies, { ...input, run, ok: false, text: outcome.message }, { ms: elapsed(), files });
  return reported(dependencies, run, faultOf(input, outcome.kind, outcome.message, elapsed()));
}

/** The call itself is part of it, so that a different call at the same place after a reset has another key. */
function idempotencyKey({ key, step, index, call }: ToolInput): string {
  return hashText('sha256', canonicalJson([key, step, index, call.name, call.arguments])).slice(0, 32);
}
