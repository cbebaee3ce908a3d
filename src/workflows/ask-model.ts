import { formatDuration } from '../core/duration.js';
import type { Stopped } from '../core/limits.js';
import { afterFault, nextModel } from '../core/model-health.js';
import { PLAN_FIRST } from '../core/notices.js';
import type { Faulted, ModelResult, Replied } from '../core/records.js';
import type { ModelChoice } from '../core/setup.js';
import { totalTokens } from '../core/usage.js';
import { announce } from './announce.js';
import { causeOf, invoke } from './invoke.js';
import { type Run, rethrowCancellation } from './run.js';

export type ModelDecision =
  | { kind: 'calls' }
  | { kind: 'answer'; claims: boolean }
  /** No decision yet: the loop checks signals and limits, and asks again. */
  | { kind: 'again' }
  | { kind: 'stop'; stopped: Stopped };

const AGAIN: ModelDecision = { kind: 'again' };
/** After an overflow the budget drops to this share of the prompt that did not fit. */
const OVERFLOW_SHARE = 0.7;

/** The agent's models in the order that they are tried now. */
export function modelsOf({ setup: { models, escalate }, progress }: Run): ModelChoice[] {
  return escalate && progress.setbacks >= escalate.after ? [escalate.model, ...models] : models;
}

/** The model to use for side work, when the project has no `small` one. */
export function workingModel(run: Run): ModelChoice {
  const models = modelsOf(run);
  return models.find((model) => !run.progress.health[model.name]) ?? (models[0] as ModelChoice);
}

/** Makes one attempt, or waits until one may be made. */
export async function askModel(run: Run): Promise<ModelDecision> {
  const { progress, setup } = run;
  const next = nextModel(modelsOf(run), progress.health, setup.retryDelaysMs.length, Date.now());
  if (!next)
    return stop(
      'model_error',
      Object.values(progress.health)
        .map((ailment) => ailment.message)
        .join('\n'),
    );
  if (next.waitMs > 0) return waitToRetry(run, next.model, next.waitMs);
  if (progress.deferred && progress.deferred.until > Date.now()) {
    await run.wait({ summary: `Waiting for a turn at ${progress.deferred.model}`, at: progress.deferred.until });
    return AGAIN;
  }

  const result = await attempt(run, next.model);
  progress.deferred = undefined;
  if (result.type === 'deferred') {
    progress.deferred = { model: next.model.name, ticket: result.ticket, until: Date.now() + result.ms };
    return AGAIN;
  }
  run.charge(result);
  if (result.type === 'fault') return takeFault(run, result);

  delete progress.health[next.model.name];
  progress.retrying = undefined;
  progress.step += 1;
  progress.usage.steps += 1;
  announce(run);
  if (result.type === 'reply') return takeReply(run, result);
  if (result.type === 'refusal') return stop('refused', `The model refused: ${result.message}`);
  return sendBack(run, result.message);
}

function stop(reason: Stopped['reason'], message: string): ModelDecision {
  return { kind: 'stop', stopped: { reason, message } };
}

function sendBack(run: Run, mistake: string): ModelDecision {
  run.tell(mistake);
  run.stumble(mistake);
  return AGAIN;
}

async function attempt(run: Run, { name, maxTimeMs }: ModelChoice): Promise<ModelResult> {
  const { step, health, unlocked, deferred } = run.progress;
  const call = { step: step + 1, attempt: (health[name]?.faults ?? 0) + 1 };
  const ticket = deferred?.model === name ? deferred.ticket : undefined;
  const summary = `Step ${call.step}: ask the model${name === 'default' ? '' : ` ${name}`}${call.attempt > 1 ? `, try ${call.attempt}` : ''}`;
  try {
    const input = { ...run.transcriptRef, ...call, model: name, unlocked, ticket };
    return await run.track(invoke('callModel', [input], { summary, timeoutMs: maxTimeMs }));
  } catch (error) {
    rethrowCancellation(error);
    const fault = { kind: 'transient', message: causeOf(error) } as const;
    run.note({ type: 'fault', of: 'model', name, attempt: call.attempt, ...fault }, 'The model call was lost');
    return { type: 'fault', ...call, name, fault, ms: 0 };
  }
}

async function waitToRetry(run: Run, { name }: ModelChoice, waitMs: number): Promise<ModelDecision> {
  const { progress, setup } = run;
  const ailment = progress.health[name];
  if (waitMs >= setup.limits.timeMs - progress.timeMs) {
    const message = `The model can next be asked in ${formatDuration(waitMs)}, past the run's time limit of ${formatDuration(setup.limits.timeMs)} (limits.time). ${ailment?.message}`;
    return stop(waitMs > setup.limits.timeMs && waitMs > 30_000 ? 'model_error' : 'timeout', message);
  }
  await run.wait({ summary: `Retry in ${formatDuration(waitMs)}: ${ailment?.message}`, at: Date.now() + waitMs });
  progress.timeMs += waitMs;
  return AGAIN;
}

function takeFault({ progress, setup }: Run, { name, fault }: Faulted): ModelDecision {
  if (fault.kind === 'overflow') {
    progress.overflow = fault.message;
    progress.contextTokens = Math.floor(Math.min(progress.contextTokens, progress.size.tokens * OVERFLOW_SHARE));
    return AGAIN;
  }
  progress.faults.total += 1;
  if (fault.kind === 'rate_limit') progress.faults.rateLimits += 1;
  progress.health[name] = afterFault(progress.health[name], fault, setup.retryDelaysMs, Date.now());
  if (fault.kind !== 'permanent') progress.retrying = fault.message;
  return AGAIN;
}

function takeReply(run: Run, { entry, head, inspections, usage, claims, masked }: Replied): ModelDecision {
  const { progress } = run;
  run.append(entry);
  run.rebase(head);
  progress.size.tokens = Math.max(progress.size.tokens, totalTokens(usage) - usage.reasoningTokens);
  if (entry.calls.length > 0) {
    progress.slots = entry.calls.map(({ id, name, arguments: args }, index) => ({
      index,
      call: { id, name, arguments: args },
      inspection: inspections[index] ?? { kind: 'valid', effect: 'read', approval: false },
      attempt: 1,
    }));
    return { kind: 'calls' };
  }
  progress.draft = masked?.text ?? entry.text;
  progress.masked = masked?.masked;
  if (run.setup.planning && !progress.plan) return sendBack(run, PLAN_FIRST);
  progress.failures = 0;
  return { kind: 'answer', claims: claims === true };
}
