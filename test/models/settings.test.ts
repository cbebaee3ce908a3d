import { ClientRequest } from 'node:http';
import { queryObjects } from 'node:v8';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { ConfigError } from '../../src/core/errors.js';
import { limitReached } from '../../src/core/limits.js';
import { addTokens } from '../../src/core/usage.js';
import { besideModel, modelConfigSchema, modelFromEnv } from '../../src/models/config.js';
import { dialectOf } from '../../src/models/dialect.js';
import { createEmbedder, embeddingsConfigSchema } from '../../src/models/embeddings.js';
import { resolveEndpoint } from '../../src/models/endpoint.js';
import { PROVIDERS } from '../../src/models/providers.js';
import { after, BRIEF, entryOf, modelOf, request, says, sends, startProvider, toolCall } from './provider.js';

const provider = await startProvider();
const parse = (config: object) => modelConfigSchema.parse({ model: 'test', ...config });
const endpointOf = (config: object, env = {}) => resolveEndpoint('Model', parse(config), env);
const KEYS = { OPENAI_API_KEY: 'for-openai', DEEPSEEK_API_KEY: 'for-deepseek', AZURE_OPENAI_API_KEY: 'for-azure' };

afterEach(() => {
  vi.unstubAllEnvs();
});

describe('addresses and keys', () => {
  it.each([
    [{}, {}, 'https://api.openai.com/v1', 'for-openai'],
    [{}, { OPENAI_BASE_URL: 'https://gateway.example/v1/' }, 'https://gateway.example/v1', 'for-openai'],
    [{ provider: 'deepseek' }, {}, 'https://api.deepseek.com/v1', 'for-deepseek'],
    [{ baseUrl: 'https://api.deepseek.com' }, {}, 'https://api.deepseek.com/v1', 'for-deepseek'],
    [{ apiKeyEnv: 'DEEPSEEK_API_KEY' }, {}, 'https://api.deepseek.com/v1', 'for-deepseek'],
    [{ baseUrl: 'http://localhost:11434' }, {}, 'http://localhost:11434/v1', undefined],
    [{ baseUrl: 'http://gpu:9000/v1/chat/completions' }, {}, 'http://gpu:9000/v1', undefined],
    [{ baseUrl: 'https://open.example/v1', apiKeyEnv: false }, {}, 'https://open.example/v1', undefined],
  ])('%j with %j go to %s with the key %s', (config, env, baseUrl, key) => {
    const endpoint = endpointOf(config, { ...KEYS, ...env });
    expect([endpoint.baseUrl, endpoint.headers.authorization]).toEqual([baseUrl, key && `Bearer ${key}`]);
  });

  it.each([
    [{}, {}, 'OPENAI_API_KEY is not set'],
    [{ provider: 'gemini' }, KEYS, 'GEMINI_API_KEY is not set'],
    [{ baseUrl: 'https://api.openai.com.example/v1' }, KEYS, 'apiKeyEnv'],
    [{ provider: 'azure' }, KEYS, "resource's address"],
    [{ baseUrl: 'https://me:hunter2@host.example/v1' }, KEYS, 'credential in its address'],
    [{}, { OPENAI_BASE_URL: 'localhost:8080' }, 'not an address'],
    [{}, { OPENAI_API_KEY: '“hunter2”' }, 'Paste the key again'],
  ])('%j with %j stop at the start', (config, env, words) => {
    expect(() => modelOf(config, env)).toThrow(ConfigError);
    expect(() => modelOf(config, env)).toThrow(words);
    expect(() => modelOf(config, env)).not.toThrow('hunter2');
  });

  it.each([{ apiKeyEnv: 'sk-hunter2' }, { headers: { Authorization: 'Bearer hunter2' } }])(
    'refuse a key written as %j, without quoting it',
    (config) => {
      const { error } = modelConfigSchema.safeParse({ model: 'test', ...config });
      expect(error?.message).toContain('.env');
      expect(error?.message).not.toContain('hunter2');
    },
  );

  it('of the default model serve a model that names none, and only such a model', () => {
    const main = parse({ provider: 'deepseek' });
    expect(endpointOf(besideModel({ model: 'small' }, main), KEYS).host).toBe('api.deepseek.com');
    expect(endpointOf(besideModel({ model: 'small', apiKeyEnv: 'OPENAI_API_KEY' }, main), KEYS).host).toBe(
      'api.openai.com',
    );
  });

  it('come from the environment when there are no settings', async () => {
    const env = { ERRAND_MODEL: 'mine', OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: ' a-key\n' };
    await provider.ask(says('Hi'), modelOf(modelFromEnv(env)!, env));
    expect(provider.last()).toMatchObject({ headers: { authorization: 'Bearer a-key' }, body: { model: 'mine' } });
    expect(modelFromEnv({ OPENAI_API_KEY: 'a-key' })).toBeUndefined();
  });

  it('that the openai package would read by itself reach no other host', async () => {
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID']) vi.stubEnv(`OPENAI_${name}`, 'hunter2');
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Secret: hunter2');
    vi.stubEnv('OPENAI_BASE_URL', '');
    await provider.ask(says('Hi'), provider.model({}, process.env));
    expect(JSON.stringify(provider.last())).not.toMatch(/hunter2|authorization/);
  });

  it("take Azure's form", async () => {
    expect(endpointOf({ baseUrl: 'https://mine.openai.azure.com/' }, KEYS).baseUrl).toBe(
      'https://mine.openai.azure.com/openai/v1',
    );
    const baseUrl = `${provider.url}/deployments/mine/chat/completions?api-version=2024-10-21`;
    await provider.ask(says('Hi'), modelOf({ provider: 'azure', baseUrl }, KEYS));
    expect(provider.last().url).toBe('/v1/deployments/mine/chat/completions?api-version=2024-10-21');
    expect(provider.last().headers['api-key']).toBe('for-azure');
    expect(provider.last().headers.authorization).toBeUndefined();
  });

  it('go through HTTPS_PROXY, which sees no key', async () => {
    const asked: string[] = [];
    provider.server.once('connect', ({ url, headers }, socket) => {
      asked.push(JSON.stringify([url, headers]));
      socket.end('HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n');
    });
    for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
    vi.stubEnv('https_proxy', new URL(provider.url).origin);
    const model = modelOf({ baseUrl: 'https://model.invalid/v1', apiKeyEnv: 'OPENAI_API_KEY' }, KEYS);
    expect(await model.complete(request(), { signal: new AbortController().signal })).toMatchObject({
      fault: { status: 502 },
    });
    expect(asked.join()).toContain('model.invalid:443');
    expect(asked.join()).not.toContain('for-openai');
  });
});

describe('a request', () => {
  const dialect = (config: object) => dialectOf(parse(config), endpointOf(config, KEYS));

  it('is not kept in memory once it is answered', async () => {
    const model = provider.model();
    const before = queryObjects(ClientRequest, { format: 'count' });
    for (let call = 0; call < 20; call++) await provider.ask(says('Hi'), model);
    expect(queryObjects(ClientRequest, { format: 'count' }) - before).toBeLessThan(5);
  });

  it('uses the Responses API for OpenAI itself, and Chat Completions elsewhere', () => {
    expect(dialect({}).api).toBe('responses');
    expect(dialect({ baseUrl: 'https://api.openai.com/v1' }).api).toBe('responses');
    expect(dialect({ provider: 'deepseek' }).api).toBe('chat');
    expect(dialect({ baseUrl: provider.url }).api).toBe('chat');
  });

  it('waits longer by default for a model that is silent while it works', () => {
    const configs = [{ model: 'gpt-4.1' }, { model: 'gpt-5-mini' }, { stream: false }, { provider: 'ollama' }];
    expect(configs.map((config) => dialect(config).timeoutMs)).toEqual([30_000, 180_000, 300_000, 300_000]);
  });

  it.each([
    [{}, { max_tokens: 99, reasoning_effort: 'low', tools: [{ function: { strict: false } }] }],
    [{ provider: 'openai', api: 'chat' }, { max_completion_tokens: 99 }],
    [{ provider: 'openai' }, { max_output_tokens: 99, reasoning: { effort: 'low' }, tools: [{ strict: false }] }],
  ])('carries the settings under the names of %j', async (config: object, fields) => {
    const model = provider.model({
      ...config,
      maxOutputTokens: 99,
      reasoningEffort: 'low',
      temperature: 0,
      body: { seed: 7, stream_options: null },
    });
    await provider.ask(says('Hi'), model, request([BRIEF], { parallelCalls: false }));
    const { body } = provider.last();
    expect(body).toMatchObject({ ...fields, temperature: 0, seed: 7, parallel_tool_calls: false });
    expect(Object.keys(body).filter((name) => /^max_|stream_options/.test(name))).toHaveLength(1);
  });

  it.each(['chat', 'responses'] as const)('says nothing of tools in %s when there are none', async (api) => {
    await provider.ask(
      says('Hi'),
      provider.model({ api, toolChoice: 'required' }),
      request([BRIEF], { tools: [], parallelCalls: false }),
    );
    expect(Object.keys(provider.last().body).join()).not.toContain('tool');
  });

  it('requires a tool only until one has run', async () => {
    const model = provider.model({ toolChoice: 'required' });
    await provider.ask(
      says('Hi'),
      model,
      after(entryOf(await provider.ask(says({ tool_calls: [toolCall('x')] }), model))),
    );
    expect(provider.seen.slice(-2).map(({ body }) => body.tool_choice)).toEqual(['required', 'auto']);
  });

  it("gives another model's calls what DeepSeek, Gemini and Mistral demand of them", async () => {
    const { entries } = after(entryOf(await provider.ask(says({ tool_calls: [toolCall('call_1')] }))));
    const sentTo = async (name: string) => {
      await provider.ask(says('Hi'), provider.model({ provider: name }), request([...entries, { ...BRIEF }]));
      return provider.last().body.messages;
    };
    expect((await sentTo('deepseek'))[2].reasoning_content).toBe('');
    expect((await sentTo('gemini'))[2].tool_calls[0].extra_content.google.thought_signature).toBeTruthy();
    const [, , called, result, bridge] = await sentTo('mistral');
    expect(called.tool_calls[0].id).toMatch(/^[a-z\d]{9}$/);
    expect([result.tool_call_id, bridge.role]).toEqual([called.tool_calls[0].id, 'assistant']);
  });
});

describe('usage', () => {
  const usage = {
    prompt_tokens: 1000,
    completion_tokens: 100,
    prompt_tokens_details: { cached_tokens: 400 },
    completion_tokens_details: { reasoning_tokens: 60 },
  };
  const usageOf = async (config: object, more: object = { usage }) =>
    ((await provider.ask(says('Hi', 'stop', more), provider.model(config))) as any).usage;

  it('has cached and reasoning tokens, and no cost when the price is unknown', async () => {
    expect(await usageOf({})).toEqual({
      inputTokens: 1000,
      outputTokens: 100,
      cachedTokens: 400,
      reasoningTokens: 60,
      costUsd: null,
    });
    expect(await provider.model({ model: 'deepseek-r1' }).priced()).toBe(false);
  });

  it('is priced by the library, under the name of the model that answered', async () => {
    const cost = (600 * 0.15 + 400 * 0.075 + 100 * 0.6) / 1e6;
    expect((await usageOf({ model: 'my-deployment' }, { usage, model: 'gpt-4o-mini-2024-07-18' })).costUsd).toBeCloseTo(
      cost,
      12,
    );
  });

  it("is priced by the provider's own figure, and by an override before all", async () => {
    const more = { usage: { ...usage, cost: 0.5 } };
    expect((await usageOf({ model: 'gpt-4o-mini' }, more)).costUsd).toBe(0.5);
    expect((await usageOf({ price: { input: 10, cachedInput: 1, output: 100 } }, more)).costUsd).toBeCloseTo(
      0.0164,
      12,
    );
  });

  it('is billed, and counted toward limits.tokens, for reasoning that only the total shows', async () => {
    const more = { usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 } };
    const used = await usageOf({ price: { input: 0, output: 1e6 } }, more);
    expect(used).toMatchObject({ reasoningTokens: 100, costUsd: 105 });
    const spent = { steps: 2, timeMs: 0, failures: 0, lastFailure: '', usage: addTokens(used, used) };
    expect(limitReached({ tokens: 200 } as any, spent)?.message).toContain('used 230 of its 200 tokens');
  });

  it('is estimated when the provider reports none', async () => {
    const { inputTokens, outputTokens } = await usageOf({}, {});
    expect(inputTokens).toBeGreaterThan(20);
    expect(outputTokens).toBe(1);
  });

  it.each(Object.entries(PROVIDERS).filter(([name, { apiKeyEnv }]) => apiKeyEnv && name !== 'qwen'))(
    'has a price for the model that %s starts with',
    async (_name, { model, baseUrl, apiKeyEnv }) => {
      expect(await modelOf({ model, baseUrl: baseUrl.replace('YOUR-', '') }, { [apiKeyEnv!]: 'a-key' }).priced()).toBe(
        true,
      );
    },
  );
});

describe('embeddings', () => {
  const config = embeddingsConfigSchema.parse({
    model: 'embed',
    baseUrl: provider.url,
    apiKeyEnv: 'KEY',
    batchSize: 2,
  });
  const embedder = createEmbedder(config, { KEY: 'hunter2-hunter2' });

  it('come in the order of their texts, across batches and a passing fault', async () => {
    let failed = false;
    provider.answer((response) => {
      const data = provider
        .last()
        .body.input.map((text: string, index: number) => ({ index, embedding: [text.length] }));
      (failed ? sends({ data: data.reverse() }) : sends('', 503))(response);
      failed = true;
    });
    expect(await embedder.embed(['a', 'bb', 'ccc'])).toEqual([1, 2, 3].map((n) => Float32Array.of(n)));
  });

  it('fail with advice and without the key', async () => {
    provider.answer(sends({ error: 'Bad key hunter2-hunter2' }, 401));
    await expect(embedder.embed(['a'])).rejects.toThrow('Bad key [REDACTED:secret]. Check the key in KEY.');
    provider.answer(sends({ data: [] }));
    await expect(embedder.embed(['a'])).rejects.toThrow('one vector for each text');
  });
});
