// What one provider or family of models wants differently from the others.
import { createHash } from 'node:crypto';
import type { ModelConfig } from './config.js';
import type { Endpoint } from './endpoint.js';
import type { Wire } from './protocol.js';
import { PROVIDERS } from './providers.js';

export interface Dialect {
  api: 'responses' | 'chat' | 'json';
  /** Encrypted reasoning and signatures are bound to a model, so its name is part of the origin. */
  origin: string;
  timeoutMs: number;
  outputLimitField: 'max_tokens' | 'max_completion_tokens';
  asksForUsage: boolean;
  takesParallelSetting: boolean;
  encryptsReasoning: boolean;
  /** The call ids that it accepts from other models. */
  idPattern: RegExp;
  /** Whether a user's message may only open the conversation or follow the assistant's. */
  alternates: boolean;
  /** Fields that it demands on a message with calls, and on the first call, even when another model made them. */
  standIn: { message?: Wire; call?: Wire };
}

const REASONS =
  /(^|\/)(o\d|gpt-([5-9]|oss)|gemini-|grok-[3-9]|deepseek-(r|v[4-9]))|reason|think|codex|qwq|qwen3|magistral/i;
const NEEDS_COMPLETION_TOKENS = /^(o\d|gpt-[5-9])/;
const OPENAI_WITHOUT_REASONING = /^(ft:)?(gpt-[34]|chatgpt)|^gpt-.*-chat/;

const STAND_INS: Record<string, Dialect['standIn']> = {
  deepseek: { message: { reasoning_content: '' } },
  gemini: { call: { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } } },
};

export function dialectOf(config: ModelConfig, endpoint: Endpoint): Dialect {
  const { model } = config;
  const { provider = '', baseUrl, host } = endpoint;
  const api = config.api ?? (provider === 'openai' ? 'responses' : 'chat');
  const mistral = provider === 'mistral' || /(mi|code|dev|magi|mini)stral|mixtral/i.test(model);
  const openai = provider === 'openai' || provider === 'azure';
  return {
    api,
    origin: `${host}#${createHash('sha256').update(`${api} ${baseUrl} ${model}`).digest('hex').slice(0, 8)}`,
    timeoutMs: config.timeout ?? defaultTimeout(config, provider),
    outputLimitField: openai || NEEDS_COMPLETION_TOKENS.test(model) ? 'max_completion_tokens' : 'max_tokens',
    asksForUsage: provider !== 'mistral',
    takesParallelSetting: provider !== 'gemini' && !/^o\d/.test(model),
    encryptsReasoning: !OPENAI_WITHOUT_REASONING.test(model),
    idPattern: mistral ? /^[A-Za-z\d]{9}$/ : /^[\w-]{1,40}$/,
    alternates: mistral || /gemma/i.test(model),
    standIn: STAND_INS[provider] ?? {},
  };
}

function defaultTimeout({ model, stream, reasoningEffort, maxTime }: ModelConfig, provider: string): number {
  // A whole reply is silent until its end, and a local server while it loads the model and reads the prompt.
  const localServer = provider in PROVIDERS && !PROVIDERS[provider]?.apiKeyEnv;
  if (!stream || localServer) return maxTime;
  return (reasoningEffort ? reasoningEffort !== 'none' : REASONS.test(model)) ? 180_000 : 30_000;
}
