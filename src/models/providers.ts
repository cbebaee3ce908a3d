export interface Provider {
  /** Azure's holds a placeholder, since each resource has its own address. */
  baseUrl: string;
  /** What `errand init` writes. */
  model: string;
  /** Absent for a local server. */
  apiKeyEnv?: string;
  /** Its other hosts, such as regions. */
  hosts?: RegExp;
}

export const PROVIDERS: Readonly<Record<string, Provider>> = {
  openai: {
    baseUrl: 'https://api.openai.com/v1',
    model: 'gpt-5-mini',
    apiKeyEnv: 'OPENAI_API_KEY',
    hosts: /\.api\.openai\.com$/,
  },
  azure: {
    baseUrl: 'https://YOUR-RESOURCE.openai.azure.com/openai/v1',
    model: 'gpt-5-mini',
    apiKeyEnv: 'AZURE_OPENAI_API_KEY',
    hosts: /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/,
  },
  anthropic: { baseUrl: 'https://api.anthropic.com/v1', model: 'claude-sonnet-4-5', apiKeyEnv: 'ANTHROPIC_API_KEY' },
  deepseek: { baseUrl: 'https://api.deepseek.com/v1', model: 'deepseek-v4-flash', apiKeyEnv: 'DEEPSEEK_API_KEY' },
  qwen: {
    baseUrl: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    model: 'qwen-plus',
    apiKeyEnv: 'DASHSCOPE_API_KEY',
    hosts: /^dashscope(-us)?\.aliyuncs\.com$/,
  },
  gemini: {
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    model: 'gemini-flash-latest',
    apiKeyEnv: 'GEMINI_API_KEY',
  },
  openrouter: { baseUrl: 'https://openrouter.ai/api/v1', model: 'openai/gpt-5-mini', apiKeyEnv: 'OPENROUTER_API_KEY' },
  groq: { baseUrl: 'https://api.groq.com/openai/v1', model: 'openai/gpt-oss-120b', apiKeyEnv: 'GROQ_API_KEY' },
  mistral: { baseUrl: 'https://api.mistral.ai/v1', model: 'mistral-small-latest', apiKeyEnv: 'MISTRAL_API_KEY' },
  xai: { baseUrl: 'https://api.x.ai/v1', model: 'grok-4', apiKeyEnv: 'XAI_API_KEY' },
  vllm: { baseUrl: 'http://127.0.0.1:8000/v1', model: 'Qwen/Qwen3-8B' },
  ollama: { baseUrl: 'http://127.0.0.1:11434/v1', model: 'qwen3' },
  llamacpp: { baseUrl: 'http://127.0.0.1:8080/v1', model: 'local' },
};

/** The provider at this address. A local server is known by its usual port. */
export function providerAt(url: URL): string | undefined {
  const host = url.host.replace(/^localhost:/, '127.0.0.1:');
  return Object.entries(PROVIDERS).find(
    ([, { baseUrl, hosts }]) => new URL(baseUrl).host === host || hosts?.test(url.hostname),
  )?.[0];
}
