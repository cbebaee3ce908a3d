import { describe, expect, it } from 'vitest';
import { type Answer, delta, modelOf, request, says, sends, sse, startProvider, toolCall } from './provider.js';

const provider = await startProvider();
const elsewhere = await startProvider();
const error = (message: string, more = {}) => ({ error: { message, ...more } });
const fault = (kind: string, words = '') => ({
  kind: 'fault',
  fault: { kind, message: expect.stringContaining(words) },
});

describe("a provider's error", () => {
  it.each<[number, unknown, string, string]>([
    [500, error('Oops'), 'transient', 'answered 500: Oops'],
    [503, '<html><head><title>Back soon</title><script>x()</script>', 'transient', '503: Back soon.'],
    [529, { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }, 'transient', 'Overloaded'],
    [408, '', 'transient', '408'],
    [429, error('Slow down, or upgrade at /settings/billing'), 'rate_limit', 'Slow down'],
    [429, error('Too many tokens per minute'), 'rate_limit', ''],
    [429, [error('You exceeded your current quota', { status: 'RESOURCE_EXHAUSTED' })], 'rate_limit', 'quota'],
    [429, error('None left', { code: 'insufficient_quota' }), 'permanent', 'Add credit'],
    [400, error('Your credit balance is too low'), 'permanent', 'Add credit'],
    [401, { detail: 'Who are you?' }, 'permanent', 'Who are you'],
    [400, [error('API key not valid')], 'permanent', 'apiKeyEnv'],
    [404, error('The model `x` does not exist'), 'permanent', "model's name"],
    [404, 'page not found', 'permanent', 'baseUrl'],
    [400, error('gemma does not support tools'), 'permanent', 'api: json'],
    [500, error('image input is not supported'), 'permanent', 'image input'],
    [400, error('max_tokens is too large: 99999'), 'permanent', 'settings'],
    [422, { detail: [{ msg: 'Extra inputs are not permitted' }] }, 'permanent', 'Extra inputs'],
    [400, error('No room', { code: 'context_length_exceeded' }), 'overflow', 'No room'],
    [400, error('prompt is too long: 9 tokens > 8 maximum'), 'overflow', ''],
    [400, error('The input token count (9) exceeds the maximum number of tokens allowed (8).'), 'overflow', ''],
    [400, error('Range of input length should be [1, 8]'), 'overflow', ''],
    [400, error('Provider returned error', { metadata: { raw: 'maximum context length is 8' } }), 'overflow', ''],
    [500, error('Context size has been exceeded.'), 'overflow', ''],
    [413, '', 'overflow', ''],
    [200, error('Upstream broke', { code: 502 }), 'transient', 'Upstream broke'],
    [200, { choices: [{ error: { code: 429, message: 'Busy' } }] }, 'rate_limit', 'Busy'],
    [200, sse(delta({ content: 'Hal' }), error('Lost it', { type: 'server_error' })), 'transient', 'Lost it'],
    [200, sse(delta({ content: 'Hal' }, 'error'), '[DONE]'), 'transient', ''],
    [200, sse({ type: 'error', code: 'rate_limit_exceeded', message: 'Busy' }), 'rate_limit', ''],
    [200, 'error: {"code":400,"message":"the request exceeds the available context size"}\n\n', 'overflow', ''],
    [200, '<!doctype html><title>Sign in</title>', 'transient', 'check baseUrl'],
    [200, { hello: 'world' }, 'transient', 'check baseUrl'],
    [200, '', 'transient', ''],
    [200, `${sse(delta({ content: 'Hal' }))}data: {"choi`, 'transient', ''],
    [200, sse(delta({ tool_calls: [toolCall('x')] })), 'transient', 'before it was complete'],
  ])('%i %j is %s', async (status, body, kind, words) => {
    expect(await provider.ask(sends(body, status))).toMatchObject(fault(kind, words));
  });

  it("goes back to the model when it is the model's own mistake", async () => {
    const outcome = await provider.ask(sends(error('Missing "word"', { code: 'tool_use_failed' }), 400));
    expect(outcome).toMatchObject({ kind: 'mistake', message: expect.stringContaining('Missing "word"') });
  });

  it.each([
    [{ 'retry-after': '1382400' }, {}, 16 * 86_400_000],
    [{ 'retry-after': '1', 'retry-after-ms': '0' }, {}, 1000],
    [{ 'retry-after': 'Wed, 21 Oct 2015 07:28:00 GMT' }, {}, 0],
    [{ 'retry-after': 'soon' }, {}, undefined],
    [{}, error('Please try again in 1.5s.'), 1500],
    [{}, error('Busy', { details: [{ retryDelay: '34s' }] }), 34_000],
  ])('with %j and %j asks for a wait of %s ms', async (headers, body, ms) => {
    const outcome: any = await provider.ask(sends(body, 429, headers));
    expect(outcome.fault.retryAfterMs).toBe(ms);
  });

  it('is short however long it was', async () => {
    const outcome: any = await provider.ask(sends('x '.repeat(2_000_000), 502));
    expect(outcome.fault.message.length).toBeLessThan(1000);
  });
});

describe('a connection', () => {
  const repeats =
    (text: string): Answer =>
    (response) => {
      const timer = setInterval(() => response.write(text), 10);
      response.on('close', () => clearInterval(timer));
    };

  it.each<[string, Answer]>([
    ['never answers', () => {}],
    ['stops in mid-stream', (response) => response.write(sse(delta({ content: 'Hal' })))],
    ['sends only comments', repeats(': working\n\n')],
    ['sends only empty deltas', repeats(sse(delta({ content: '' })))],
    ['sends only padding', repeats('\n ')],
  ])('that %s is a stall', async (_name, answer) => {
    const model = provider.model({ timeout: '150ms' });
    provider.answer(answer);
    expect(await model.complete(request(), { signal: new AbortController().signal })).toMatchObject(
      fault('transient', 'no output for 150 ms'),
    );
  });

  it('that keeps giving output outlives timeout and ends at maxTime', async () => {
    const outcome = await provider.ask(
      repeats(sse(delta({ reasoning: 'hm' }))),
      provider.model({ timeout: '800ms', maxTime: '1s' }),
    );
    expect(outcome).toMatchObject(fault('transient', 'maxTime'));
  });

  it('that breaks is a passing fault', async () => {
    expect(await provider.ask((response) => response.destroy())).toMatchObject(fault('transient', 'connection'));
    const midway: Answer = (response) => response.write(sse(delta({ content: 'Hal' })), () => response.destroy());
    expect(await provider.ask(midway)).toMatchObject(fault('transient', 'connection'));
  });

  it('is closed, and the call throws, when the caller aborts', async () => {
    const caller = new AbortController();
    const closed = new Promise((resolve) =>
      provider.answer((response) => {
        response.on('close', resolve);
        caller.abort(new Error('Cancelled'));
      }),
    );
    await expect(provider.model().complete(request(), { signal: caller.signal })).rejects.toThrow('Cancelled');
    await closed;
  });

  it('is used again', async () => {
    const model = provider.model();
    const before = provider.connections();
    for (let call = 0; call < 10; call++)
      await provider.ask(sends(sse(delta({ content: 'Hi' }, 'stop'), '[DONE]')), model);
    expect(provider.connections() - before).toBe(1);
  });

  it('follows no redirect', async () => {
    const outcome = await provider.ask(sends('', 307, { location: `${elsewhere.url}/chat/completions` }));
    expect(outcome).toMatchObject(fault('permanent', 'Redirects'));
    expect(elsewhere.seen).toEqual([]);
  });

  it('that speaks no TLS is a wrong setting', async () => {
    const model = modelOf({ baseUrl: provider.url.replace('http:', 'https:') });
    expect(await model.complete(request(), { signal: new AbortController().signal })).toMatchObject(
      fault('permanent', 'baseUrl'),
    );
  });
});

describe('llama.cpp', () => {
  const serves =
    (supported: boolean): Answer =>
    (response) => {
      response.setHeader('server', 'llama.cpp');
      const props = sends({ chat_template_caps: { supports_tools: supported } });
      (provider.last().url === '/props' ? props : says('I cannot open files.'))(response);
    };

  it('gives no answer from a model that was never shown its tools', async () => {
    const ask = () => provider.model().complete(request(), { signal: new AbortController().signal });
    provider.answer(serves(false));
    expect(await ask()).toMatchObject(fault('permanent', 'api: json'));
    provider.answer(serves(true));
    expect(await ask()).toMatchObject({ kind: 'reply' });
  });

  it('blames a call that came as text on a template with no place for calls', async () => {
    const ask = (text: string) => {
      provider.answer((response) => {
        response.setHeader('server', 'llama.cpp');
        const props = sends({ chat_template_caps: { supports_tools: true, supports_tool_calls: false } });
        (provider.last().url === '/props' ? props : says(text))(response);
      });
      return provider.model().complete(request(), { signal: new AbortController().signal });
    };
    expect(await ask('<tool_call>{"name": "read_file"}</tool_call>')).toMatchObject(fault('permanent', 'api: json'));
    expect(await ask('Hello.')).toMatchObject({ kind: 'reply' });
  });

  it('gets a new connection for each call, since it closes the old one', async () => {
    const model = provider.model({ api: 'json' });
    const before = provider.connections();
    for (let call = 0; call < 3; call++) await provider.ask(serves(false), model);
    expect(provider.connections() - before).toBe(3);
  });
});

describe('a key', () => {
  const key = 'plain/Key+0123456789';
  const team = 'team-0123456789';
  const model = provider.model(
    { apiKeyEnv: 'MY_KEY', headers: { 'X-Team': { env: 'TEAM' } } },
    { MY_KEY: key, TEAM: team },
  );

  it.each([
    ['an error', sends(error(`Bad key ${key} of ${team}, or ${encodeURIComponent(key)}`), 401)],
    ['an error, where it is shortened', sends(error(`${'x'.repeat(585)}${key}`), 401)],
    ['a page', sends(`<title>${key}</title>`)],
    ['a stream', sends(sse(error(`Bearer ${key}`)))],
    ["a model's mistake", sends(error(key, { code: 'tool_use_failed' }), 400)],
    ['a refusal', says({ refusal: key })],
    [
      'a reply',
      says({ content: key, reasoning: key, tool_calls: [toolCall('x', JSON.stringify({ key }))] }, 'stop', {
        model: key,
      }),
    ],
  ])('is not in the outcome when quoted in %s', async (_name, answer) => {
    const outcome = JSON.stringify(await provider.ask(answer, model));
    expect(outcome).toContain('[REDACTED');
    expect(outcome).not.toMatch(/plain|0123456789/);
    expect(provider.last().headers).toMatchObject({ authorization: `Bearer ${key}`, 'x-team': team });
  });
});
