import type { TokenUsage } from '../core/usage.js';
import { countOf, type Fields, fieldsOf } from './loose-json.js';
import type { Billed } from './prices.js';

/** The token counts of either protocol. Where a provider reports none, `estimate` keeps budgets working. */
export function readUsage(
  usage: Fields,
  estimate: { input: number; output: number },
): { tokens: Omit<TokenUsage, 'costUsd'>; billed: Billed } {
  const reportedInput = countOf(usage.prompt_tokens ?? usage.input_tokens);
  const input = reportedInput ?? estimate.input;
  const output = countOf(usage.completion_tokens ?? usage.output_tokens) ?? estimate.output;
  const inputDetails = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const outputDetails = fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details);
  const cached = Math.min(
    input,
    countOf(inputDetails.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens) ?? 0,
  );
  // Gemini and xAI bill reasoning as output, yet count it only in the total.
  const hidden = reportedInput === undefined ? 0 : Math.max(0, (countOf(usage.total_tokens) ?? 0) - input - output);
  const reasoning = countOf(outputDetails.reasoning_tokens ?? usage.reasoning_tokens) || hidden;
  return {
    tokens: {
      inputTokens: input,
      outputTokens: output,
      cachedTokens: cached,
      reasoningTokens: reasoning,
      ...(hidden > 0 && { hiddenTokens: hidden }),
    },
    billed: { input, cached, output: output + hidden, costUsd: reportedCost(usage) },
  };
}

function reportedCost(usage: Fields): number | undefined {
  const ticks = countOf(usage.cost_in_usd_ticks);
  if (ticks !== undefined) return ticks / 1e10;
  const cost = countOf(usage.cost);
  // With the user's own key, OpenRouter's figure is only its fee.
  const upstream = usage.is_byok ? (countOf(fieldsOf(usage.cost_details).upstream_inference_cost) ?? 0) : 0;
  return cost === undefined ? undefined : cost + upstream;
}
