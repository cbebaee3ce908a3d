import { formatDuration } from './duration.js';
import type { FailureReason } from './run.js';
import type { Limits } from './setup.js';
import { type TokenUsage, totalTokens } from './usage.js';

export interface Stopped {
  reason: FailureReason;
  message: string;
}

/** What a run has used. In a chat, `steps` and `timeMs` count the current turn. */
export interface Spent {
  steps: number;
  timeMs: number;
  failures: number;
  lastFailure: string;
  usage: TokenUsage;
}

/** The limit that forbids another model call, if there is one. */
export function limitReached(limits: Limits, spent: Spent): Stopped | undefined {
  const tokens = totalTokens(spent.usage);
  const cost = spent.usage.costUsd ?? 0;
  if (spent.failures >= limits.failures) {
    const message = `${spent.failures} steps in a row failed (limits.failures). The last: ${spent.lastFailure}`;
    return { reason: 'repeated_failures', message };
  }
  if (limits.tokens !== undefined && tokens >= limits.tokens) {
    return { reason: 'budget', message: `The run used ${tokens} of its ${limits.tokens} tokens (limits.tokens).` };
  }
  if (limits.costUsd !== undefined && cost >= limits.costUsd) {
    return {
      reason: 'budget',
      message: `The run spent $${cost.toFixed(4)} of its $${limits.costUsd} (limits.costUsd).`,
    };
  }
  if (spent.steps >= limits.steps) {
    return { reason: 'max_steps', message: `The run took its ${limits.steps} steps (limits.steps) and was not done.` };
  }
  if (spent.timeMs >= limits.timeMs) {
    return { reason: 'timeout', message: `The run worked for its ${formatDuration(limits.timeMs)} (limits.time).` };
  }
  return undefined;
}
