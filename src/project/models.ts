import { ConfigError } from '../core/errors.js';
import { didYouMean } from '../core/nearest.js';
import { besideModel, type ModelConfig, modelConfigSchema, modelFromEnv } from '../models/config.js';
import { createEmbedder, type Embedder } from '../models/embeddings.js';
import { createModel, type Model } from '../models/model.js';
import type { Agent } from './agent.js';
import { parseOrExplain } from './problems.js';
import type { Settings } from './settings.js';

const NO_MODEL =
  'No model is set. Put ERRAND_MODEL and OPENAI_API_KEY (and OPENAI_BASE_URL for another provider) in .env, or add `models.default` to errand.yaml.';

export function modelNamesOf({ model }: Agent): string[] {
  return model.length > 0 ? model : ['default'];
}

/** Holds back a ConfigError, so that a command that needs no model works without a key. */
function attempt<Value>(create: () => Value): Value | ConfigError {
  try {
    return create();
  } catch (error) {
    if (error instanceof ConfigError) return error;
    throw error;
  }
}

/** A project's models, by their names in the settings. */
export class Models {
  readonly embedder?: Embedder;
  readonly secrets: string[];
  private readonly models = new Map<string, Model | ConfigError>();
  private readonly embedderFault?: ConfigError;

  constructor({ models, embeddings }: Settings, env: NodeJS.ProcessEnv) {
    const fromEnv = models.default ? undefined : modelFromEnv(env);
    const main: ModelConfig | undefined = fromEnv
      ? parseOrExplain(modelConfigSchema, fromEnv, () => 'The model in the environment')
      : models.default;
    for (const [name, config] of Object.entries({ ...models, ...(main && { default: main }) })) {
      this.models.set(
        name,
        attempt(() => createModel(name, besideModel(config, main), env)),
      );
    }
    const embedder = embeddings && attempt(() => createEmbedder(besideModel(embeddings, main), env));
    if (embedder instanceof ConfigError) this.embedderFault = embedder;
    else this.embedder = embedder;
    this.secrets = [...this.models.values(), embedder].flatMap((one) => (one && 'secrets' in one ? one.secrets : []));
  }

  /** Loads the default model's libraries, so that the first run does not wait for them. */
  async warm(): Promise<void> {
    const model = this.models.get('default');
    if (model && !(model instanceof ConfigError)) await model.warm();
  }

  has(name: string): boolean {
    return this.models.has(name);
  }

  get(name: string): Model {
    const model = this.models.get(name);
    if (model instanceof ConfigError) throw model;
    if (model) return model;
    throw new ConfigError(
      name === 'default' ? NO_MODEL : `errand.yaml has no model "${name}".${didYouMean(name, [...this.models.keys()])}`,
    );
  }

  /** Every model that the agent's runs may call. Throws a ConfigError for one that is missing or has no key. */
  usedBy(agent: Agent): Model[] {
    if (this.embedderFault) throw this.embedderFault;
    const names = [
      ...modelNamesOf(agent),
      ...(agent.escalate ? [agent.escalate.model] : []),
      ...(this.has('small') ? ['small'] : []),
    ];
    return names.map((name) => {
      if (this.has(name) || name === 'default') return this.get(name);
      const place = agent.locate([name === agent.escalate?.model ? 'escalate' : 'model']);
      throw new ConfigError(
        `${place}: ${(attempt(() => this.get(name)) as ConfigError).message} Here a model is named by its key under \`models\`.`,
      );
    });
  }

  /** A cost limit could not be held on a model whose price is unknown. */
  async requirePrices(agent: Agent): Promise<void> {
    for (const model of this.usedBy(agent)) {
      if (await model.priced()) continue;
      throw new ConfigError(
        `The agent "${agent.name}" has a cost limit, but the price of the model ${model.config.model} is not known. Set models.${model.name}.price in errand.yaml, or use limits.tokens.`,
      );
    }
  }
}
