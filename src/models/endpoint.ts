// Decides where requests go and which credential goes with them.
import { ConfigError } from '../core/errors.js';
import type { EndpointConfig } from './config.js';
import { PROVIDERS, providerAt } from './providers.js';

export interface Endpoint {
  /** With no trailing slash and no query. */
  baseUrl: string;
  query: Record<string, string>;
  host: string;
  /** A name in `PROVIDERS`. */
  provider?: string;
  /** On this machine or a private network. */
  local: boolean;
  /** The variable that the key was read from. */
  keyEnv?: string;
  /** Credentials included; the names are in lower case. */
  headers: Record<string, string>;
  secrets: string[];
}

const PRIVATE_HOST =
  /^((127|10)(\.\d+){3}|(192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+){2}|0\.0\.0\.0|\[(::1|f[cd]\w\w:.*)\]|[\w-]+|.*\.(localhost|local|internal|lan|svc))$/;

/** `label` names the setting in errors, such as `Model "default"`. */
export function resolveEndpoint(label: string, config: EndpointConfig, env: NodeJS.ProcessEnv): Endpoint {
  const url = addressOf(label, config, env);
  const provider = config.provider ?? providerAt(url);
  const local = PRIVATE_HOST.test(url.hostname);
  const headers: Record<string, string> = {};
  const secrets: string[] = [];

  function secret(variable: string): string | undefined {
    const value = env[variable]?.trim();
    if (!value) return undefined;
    if (/[^ -~]/.test(value)) {
      throw new ConfigError(`${variable} holds a line break or a character that no key has. Paste the key again.`);
    }
    secrets.push(value.replace(/^(Bearer|Basic) +/i, ''));
    return value;
  }

  function missing(variable: string): never {
    throw new ConfigError(`${label} needs a key for ${url.host}, and ${variable} is not set. Add it to .env.`);
  }

  const keyEnv = keyVariable(config, url, provider, env);
  const key = keyEnv ? secret(keyEnv) : undefined;
  if (key && provider === 'azure') headers['api-key'] = key;
  else if (key) headers.authorization = `Bearer ${key}`;
  if (providerAt(url) === 'openai') {
    if (env.OPENAI_ORG_ID) headers['openai-organization'] = env.OPENAI_ORG_ID;
    if (env.OPENAI_PROJECT_ID) headers['openai-project'] = env.OPENAI_PROJECT_ID;
  }
  for (const [name, value] of Object.entries(config.headers ?? {})) {
    headers[name.toLowerCase()] = typeof value === 'string' ? value : (secret(value.env) ?? missing(value.env));
  }
  if (!key && !local && config.apiKeyEnv !== false && (config.apiKeyEnv || secrets.length === 0)) {
    if (keyEnv) missing(keyEnv);
    throw new ConfigError(
      `${label} names no key for ${url.host}. Set its apiKeyEnv to the variable that holds that host's key, ` +
        'or to false if it needs none.',
    );
  }
  return {
    baseUrl: url.origin + pathOf(url, provider),
    query: Object.fromEntries(url.searchParams),
    host: url.host,
    provider,
    local,
    keyEnv: key ? keyEnv : undefined,
    headers,
    secrets,
  };
}

function addressOf(label: string, config: EndpointConfig, env: NodeJS.ProcessEnv): URL {
  // Another provider's key variable names that provider, so its key never falls through to OpenAI.
  const keyOwner = Object.values(PROVIDERS).find(
    (one) => one !== PROVIDERS.openai && one.apiKeyEnv && one.apiKeyEnv === config.apiKeyEnv,
  );
  const preset = config.provider ? PROVIDERS[config.provider] : keyOwner;
  const text = config.baseUrl ?? preset?.baseUrl ?? (env.OPENAI_BASE_URL?.trim() || 'https://api.openai.com/v1');
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new ConfigError('OPENAI_BASE_URL is not an address. Write it in full, such as http://127.0.0.1:8080/v1.');
  }
  if (url.username || url.password || [...url.searchParams.keys()].some((name) => /key|token|secret/i.test(name))) {
    throw new ConfigError(`${label} has a credential in its address. Move it to .env, and use apiKeyEnv or headers.`);
  }
  if (url.hostname.startsWith('your-resource.')) {
    throw new ConfigError(`${label} needs your Azure resource's address as its baseUrl, in place of ${text}.`);
  }
  return url;
}

/** A key that the settings do not name goes only to its own provider, or to the host in OPENAI_BASE_URL. */
function keyVariable(
  config: EndpointConfig,
  url: URL,
  provider: string | undefined,
  env: NodeJS.ProcessEnv,
): string | undefined {
  if (config.apiKeyEnv !== undefined) return config.apiKeyEnv || undefined;
  const own = PROVIDERS[provider ?? '']?.apiKeyEnv;
  if (own && env[own]?.trim()) return own;
  return URL.parse(env.OPENAI_BASE_URL ?? '')?.origin === url.origin ? 'OPENAI_API_KEY' : own;
}

/** People paste a provider's bare host, or the full address of one route. */
function pathOf(url: URL, provider: string | undefined): string {
  const path = url.pathname.replace(/(\/chat\/completions|\/responses|\/embeddings)?\/*$/, '');
  const preset = PROVIDERS[provider ?? ''];
  return path === '' && preset ? new URL(preset.baseUrl).pathname : path;
}
