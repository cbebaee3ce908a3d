/** What one model call used. Cached tokens are part of the input, and reasoning tokens part of the output. */
export interface TokenUsage {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  reasoningTokens: number;
  /** Reasoning that the provider bills but leaves out of its output count, as Gemini and xAI do. */
  hiddenTokens?: number;
  /** Null when the price is unknown. */
  costUsd: number | null;
}

export interface Usage extends TokenUsage {
  steps: number;
  toolCalls: number;
}

export function noUsage(): Usage {
  return { steps: 0, toolCalls: 0, inputTokens: 0, outputTokens: 0, cachedTokens: 0, reasoningTokens: 0, costUsd: 0 };
}

/** What a token limit counts. */
export function totalTokens({ inputTokens, outputTokens, hiddenTokens = 0 }: TokenUsage): number {
  return inputTokens + outputTokens + hiddenTokens;
}

/** One unknown price makes the total unknown. */
export function addTokens<Total extends TokenUsage>(total: Total, used: TokenUsage): Total {
  return {
    ...total,
    inputTokens: total.inputTokens + used.inputTokens,
    outputTokens: total.outputTokens + used.outputTokens,
    cachedTokens: total.cachedTokens + used.cachedTokens,
    reasoningTokens: total.reasoningTokens + used.reasoningTokens,
    ...(used.hiddenTokens && { hiddenTokens: (total.hiddenTokens ?? 0) + used.hiddenTokens }),
    costUsd: total.costUsd === null || used.costUsd === null ? null : total.costUsd + used.costUsd,
  };
}
