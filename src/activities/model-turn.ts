import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelOutcome, ModelRequest } from '../core/model.js';
import type { Deferred } from '../core/records.js';
import type { Setup } from '../core/setup.js';
import { messageOf } from '../core/text.js';
import { totalTokens } from '../core/usage.js';
import type { Model } from '../models/model.js';
import type { Project } from '../project/project.js';
import { stopwatch } from './context.js';

export interface Turn {
  outcome: ModelOutcome;
  /** Without the wait for a turn. */
  ms: number;
}

interface TurnOptions {
  signal: AbortSignal;
  onText?(delta: string): void;
  ticket?: string;
}

function estimatedTokens({ instructions, entries, tools }: ModelRequest): number {
  const chars = entries.reduce(
    (sum, entry) => sum + entry.text.length + 40,
    instructions.length + JSON.stringify(tools).length,
  );
  return Math.ceil(chars / 4);
}

/** One request to a model, within its limits across workers. */
export async function takeTurn(
  project: Project,
  setup: Setup,
  name: string,
  request: ModelRequest,
  { ticket, ...options }: TurnOptions,
): Promise<Turn | Deferred> {
  let model: Model;
  try {
    model = project.model(name);
  } catch (error) {
    return { outcome: { kind: 'fault', fault: { kind: 'permanent', message: messageOf(error) } }, ms: 0 };
  }
  const limits = model.config.limits ?? {};
  const tokens = limits.tokensPerMinute ? estimatedTokens(request) : 0;
  const priority = setup.priority ?? 'interactive';
  const admission = await project.storage.limiter.enter({
    key: `model:${name}`,
    limits,
    tokens,
    priority,
    holdMs: model.maxTimeMs,
    ticket,
  });
  if (admission.kind === 'wait') return { type: 'deferred', ms: admission.ms, ticket: admission.ticket };
  const elapsed = stopwatch();
  let outcome: ModelOutcome | undefined;
  try {
    outcome = await model.complete(request, options);
    return { outcome, ms: elapsed() };
  } finally {
    if (outcome?.kind === 'fault')
      admission.leave({ throttled: outcome.fault.kind === 'rate_limit', retryAfterMs: outcome.fault.retryAfterMs });
    else admission.leave({ tokens: outcome && totalTokens(outcome.usage) });
  }
}

/** Summaries and critique go to the `small` model where there is one, and to the run's own when that fails. */
export async function askAside(
  project: Project,
  setup: Setup,
  own: string,
  request: ModelRequest,
  signal: AbortSignal,
): Promise<ModelOutcome> {
  const ask = async (name: string, ticket?: string): Promise<ModelOutcome> => {
    const turn = await takeTurn(project, setup, name, request, { signal, ticket });
    if ('outcome' in turn) return turn.outcome;
    await sleep(turn.ms, undefined, { signal });
    return ask(name, turn.ticket);
  };
  if (!project.models.has('small') || own === 'small') return ask(own);
  const outcome = await ask('small');
  return outcome.kind === 'fault' ? ask(own) : outcome;
}
