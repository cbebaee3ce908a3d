import type { ModelOutcome, ModelRequest } from '../core/model.js';
import { createRedactor } from '../core/secrets.js';
import { messageOf } from '../core/text.js';
import type { CompleteOptions, Completer } from './completer.js';
import type { ModelConfig } from './config.js';
import { resolveEndpoint } from './endpoint.js';
import { createPricing } from './prices.js';

export interface Model {
  name: string;
  config: ModelConfig;
  /** The longest that one `complete` takes. */
  maxTimeMs: number;
  secrets: string[];
  priced(): Promise<boolean>;
  /** Loads libraries ahead of the first call. */
  warm(): Promise<void>;
  /** Asks the model exactly once, and throws only when `signal` aborts. */
  complete(request: ModelRequest, options: CompleteOptions): Promise<ModelOutcome>;
}

/** Throws a ConfigError when the key is missing. No library is loaded until the model is used. */
export function createModel(name: string, config: ModelConfig, env: NodeJS.ProcessEnv): Model {
  const endpoint = resolveEndpoint(`Model "${name}"`, config, env);
  const pricing = createPricing(config, endpoint);
  let loading: Promise<Completer> | undefined;

  function completer(): Promise<Completer> {
    loading ??= import('./completer.js').then(({ createCompleter }) => createCompleter(config, endpoint, pricing));
    return loading;
  }

  return {
    name,
    config,
    maxTimeMs: config.maxTime,
    secrets: endpoint.secrets,
    priced: pricing.known,
    async warm(): Promise<void> {
      await Promise.all([completer(), pricing.known()]);
    },
    async complete(request, options): Promise<ModelOutcome> {
      try {
        return await (await completer())(request, options);
      } catch (error) {
        options.signal.throwIfAborted();
        const cause = createRedactor(endpoint.secrets).text(messageOf(error));
        return { kind: 'fault', fault: { kind: 'permanent', message: `Could not use ${endpoint.host}: ${cause}` } };
      }
    },
  };
}
