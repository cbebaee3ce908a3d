import type { ModelConfig } from './config.js';
import type { Endpoint } from './endpoint.js';

/** What a call is billed for. */
export interface Billed {
  input: number;
  cached: number;
  output: number;
  /** The provider's own figure, where it gives one. */
  costUsd?: number;
}

export interface Pricing {
  known(): Promise<boolean>;
  /** `answeredBy` is the provider's name for the model, which says more than a deployment's name or an alias. */
  cost(billed: Billed, answeredBy: string): Promise<number | null>;
}

type Rate = (billed: Billed) => number;

/** Nobody runs these at home, so a private address that serves one is a gateway to the real thing. */
const HOSTED_ONLY = /^([\w-]+\/)?(gpt-\d|o\d|claude-|gemini-|grok-)/i;
const MAX_NAMES = 64;

export function createPricing(config: ModelConfig, endpoint: Endpoint): Pricing {
  const { price } = config;
  const rates = new Map<string, Promise<Rate | undefined>>();

  function rateOf(model: string): Promise<Rate | undefined> | undefined {
    if (endpoint.local && !HOSTED_ONLY.test(model)) return undefined;
    if (rates.size > MAX_NAMES) rates.clear();
    if (!rates.has(model)) rates.set(model, lookUp(model, endpoint));
    return rates.get(model);
  }

  return {
    // OpenRouter reports the cost of every call.
    known: async () => Boolean(price || endpoint.provider === 'openrouter' || (await rateOf(config.model))),
    async cost(billed, answeredBy): Promise<number | null> {
      const { input, cached, output } = billed;
      if (price) {
        const cachedPrice = price.cachedInput ?? price.input;
        return ((input - cached) * price.input + cached * cachedPrice + output * price.output) / 1e6;
      }
      return billed.costUsd ?? ((await rateOf(answeredBy)) ?? (await rateOf(config.model)))?.(billed) ?? null;
    },
  };
}

async function lookUp(model: string, endpoint: Endpoint): Promise<Rate | undefined> {
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  const seller =
    findProvider({ providerApiUrl: endpoint.baseUrl }) ??
    (endpoint.provider && !endpoint.local ? findProvider({ providerId: endpoint.provider }) : undefined);
  // An open model costs what its host asks, so another seller's price says nothing.
  if (!seller && !HOSTED_ONLY.test(model)) return undefined;
  const name = seller ? model : model.replace(/^.*\//, '');
  const found = calcPrice({}, name, { providerId: seller?.id });
  if (!found) return undefined;
  const provider = { ...found.provider, models: [found.model] };
  return ({ input, cached, output }) =>
    calcPrice({ input_tokens: input, cache_read_tokens: cached, output_tokens: output }, name, { provider })
      ?.total_price ?? 0;
}
