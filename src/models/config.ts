import { z } from 'zod';
import { ConfigError } from '../core/errors.js';
import { durationSchema } from '../core/schemas.js';
import { PROVIDERS } from './providers.js';

// The messages quote no value, since a key pasted in the wrong place is the usual cause.
const variableSchema = z
  .string()
  .regex(/^[A-Z_][A-Z0-9_]*$/, 'expected the name of a variable in capitals, such as OPENAI_API_KEY; keys go in .env');

const headersSchema = z
  .record(
    z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'not a header name'),
    z.union([z.string().regex(/^[ -~]*$/, 'a header takes plain ASCII'), z.strictObject({ env: variableSchema })]),
  )
  .refine(
    (headers) =>
      !Object.entries(headers).some(
        ([name, value]) => typeof value === 'string' && /(auth(orization)?|key|token|secret|cookie)$/i.test(name),
      ),
    'a header that holds a credential takes {env: VARIABLE}, with the value in .env',
  );

/** Where a model is served, and with which credentials. */
export const endpointSchema = z.strictObject({
  model: z.string().trim().min(1),
  provider: z.enum(Object.keys(PROVIDERS)).optional(),
  baseUrl: z.url({ protocol: /^https?$/, error: 'expected an address such as http://127.0.0.1:8080/v1' }).optional(),
  /** False sends no key. */
  apiKeyEnv: z.union([variableSchema, z.literal(false)]).optional(),
  headers: headersSchema.optional(),
});

const count = z.int().positive();
const usdPerMillion = z.number().nonnegative();

export const modelConfigSchema = endpointSchema.extend({
  api: z.enum(['responses', 'chat', 'json']).optional(),
  stream: z.boolean().default(true),
  /** The longest time without output. */
  timeout: durationSchema.optional(),
  maxTime: durationSchema.prefault('5m'),
  temperature: z.number().min(0).max(2).optional(),
  topP: z.number().min(0).max(1).optional(),
  maxOutputTokens: count.optional(),
  reasoningEffort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).optional(),
  toolChoice: z.enum(['auto', 'required', 'none']).optional(),
  instructionsRole: z.enum(['system', 'developer', 'user']).optional(),
  /** Further fields of the request. Null leaves a field out. */
  body: z
    .record(z.string(), z.json())
    .refine(
      (body) => !['model', 'messages', 'input', 'tools', 'stream'].some((field) => field in body),
      'Errand sets model, messages, input, tools and stream itself',
    )
    .optional(),
  price: z
    .strictObject({ input: usdPerMillion, output: usdPerMillion, cachedInput: usdPerMillion.optional() })
    .optional(),
  limits: z
    .strictObject({
      requestsPerMinute: z.number().positive().optional(),
      tokensPerMinute: count.optional(),
      concurrency: count.optional(),
    })
    .optional(),
});

export type EndpointConfig = z.output<typeof endpointSchema>;
export type ModelConfig = z.output<typeof modelConfigSchema>;
export type ModelConfigInput = z.input<typeof modelConfigSchema>;

/**
 * Puts a model that names no provider, address or key where `main` is served. The address and the credentials are
 * taken together or not at all, so no key changes host.
 */
export function besideModel<Config extends EndpointConfig>(config: Config, main: ModelConfig | undefined): Config {
  if (!main || (config.provider ?? config.baseUrl ?? config.apiKeyEnv) !== undefined) return config;
  const { provider, baseUrl, apiKeyEnv, api } = main;
  return { api, ...config, provider, baseUrl, apiKeyEnv, headers: { ...main.headers, ...config.headers } };
}

/** The model of a project with no `models`. Its address and key are read when the model is created. */
export function modelFromEnv(env: NodeJS.ProcessEnv): ModelConfigInput | undefined {
  const model = env.ERRAND_MODEL?.trim();
  if (!model) return undefined;
  const api = modelConfigSchema.shape.api.safeParse(env.ERRAND_MODEL_API?.trim() || undefined);
  if (!api.success) throw new ConfigError('ERRAND_MODEL_API must be responses, chat or json.');
  return api.data ? { model, api: api.data } : { model };
}
