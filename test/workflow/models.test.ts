import { describe, expect, test } from 'vitest';
import { answer, call, startScriptedModel } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';
import { echo } from '../support/tools.js';

const temporal = useTemporal();
const fault = (status: number, message: string, headers = {}) => ({ status, body: { error: { message } }, headers });

async function second(t: any, script: any) {
  const model = await startScriptedModel(script);
  t.onTestFinished(() => model.close());
  return { other: model, settings: { models: { other: { ...model.config, model: 'other-model' } } } };
}

describe("a model's faults", () => {
  test('an outage is ridden out in state retrying, never sooner than Retry-After', async (t) => {
    const times: number[] = [];
    const { start, client, statusWhen } = await temporal.stage(t, {
      script: () =>
        times.push(Date.now()) === 1
          ? fault(429, 'Slow down.', { 'retry-after': '1' })
          : times.length < 7
            ? fault(503, 'Down.')
            : answer('Back.'),
    });
    const id = await start();
    expect((await statusWhen(id, ({ state }) => state === 'retrying')).detail).toMatch(/Slow down|Down/);
    expect(await client.result(id)).toMatchObject({
      answer: 'Back.',
      faults: { total: 6, rateLimits: 1 },
      usage: { steps: 1 },
    });
    expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(1000);
  });

  test('an outage that outlasts the time limit ends the run with its cause', async (t) => {
    const { run } = await temporal.stage(t, { script: () => fault(500, 'Still down.') });
    expect(await run({ limits: { time: '1s' } })).toMatchObject({
      reason: 'timeout',
      message: expect.stringContaining('Still down.'),
    });
  });

  test('after three retries the next model answers', async (t) => {
    const { settings } = await second(t, [answer('From the other.')]);
    const { start, client, model } = await temporal.stage(t, {
      settings,
      agent: { model: ['default', 'other'] },
      script: () => fault(500, 'Down.'),
    });
    const id = await start();
    expect((await client.result(id)).answer).toBe('From the other.');
    expect(model.requests.length).toBeGreaterThanOrEqual(4);
    expect((await client.prompt(id, 1)).model).toBe('other-model');
  });

  test('a Retry-After of 16 days falls back at once, or stops and says why', async (t) => {
    const { settings } = await second(t, [answer('From the other.')]);
    const { run, model } = await temporal.stage(t, {
      settings,
      agents: { both: { model: ['default', 'other'] } },
      script: () => fault(429, 'Come back later.', { 'retry-after': String(16 * 86_400) }),
    });
    expect(await run()).toMatchObject({
      reason: 'model_error',
      message: expect.stringMatching(/16 d.*Come back later/s),
    });
    expect((await run({ agent: 'both' })).answer).toBe('From the other.');
    expect(model.requests).toHaveLength(2);
  });

  test('a bad key costs one request, and no key reaches history, the trace or the log', async (t) => {
    const key = 'plain-key-7f3a9c1d22e4';
    const lines: string[] = [];
    const { start, client, handle, model } = await temporal.stage(t, {
      tools: [{ ...echo(), run: () => `The environment has ${key}.` }],
      env: { OPENAI_API_KEY: key },
      worker: { log: { write: (line: string) => lines.push(line) } },
      script: [call('echo'), fault(401, `Incorrect API key provided: ${key}`)],
    });
    const id = await start();
    const result = await client.result(id);
    expect(result).toMatchObject({
      reason: 'model_error',
      message: expect.stringContaining('Incorrect API key provided'),
    });
    expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill(`Bearer ${key}`));
    const history = JSON.stringify(
      await handle(id)
        .fetchHistory()
        .then(({ events }) =>
          events!.map((event: any) => Buffer.from(event.constructor.encode(event).finish()).toString()),
        ),
    );
    expect(history).toContain('The environment has');
    expect(lines.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ msg: 'model', runId: id, step: 1, decision: 'echo' }),
    );
    expect(JSON.stringify([history, result, await client.trace(id), lines, model.requests[1]!.messages])).not.toContain(
      key,
    );
  });
});

describe("a model's mistakes", () => {
  test('a reply that is cut off, empty or unparsable runs nothing and is never the answer', async (t) => {
    const tool = echo();
    const { run, model } = await temporal.stage(t, {
      tools: [tool],
      script: [
        { ...call('echo'), finish: 'length' },
        { calls: [{ name: 'echo', arguments: '{"a":"x' }] },
        { text: '' },
      ],
    });
    expect(await run()).toMatchObject({ reason: 'repeated_failures', answer: '' });
    expect(tool.calls).toEqual([]);
    expect(model.requests[1]!.last).toMatch(/cut/i);
  });

  test('a refusal ends the run', async (t) => {
    const { run } = await temporal.stage(t, { script: [{ refusal: 'I will not.' }] });
    expect(await run()).toMatchObject({ reason: 'refused', message: expect.stringContaining('I will not.') });
  });

  test('repeated mistakes move the run to the stronger model', async (t) => {
    const { settings, other } = await second(t, [answer('Got it.')]);
    const { run } = await temporal.stage(t, {
      settings,
      tools: [echo()],
      agent: { escalate: { model: 'other' } },
      script: [call('nope'), call('nah')],
    });
    expect((await run()).answer).toBe('Got it.');
    expect(other.requests[0]!.results).toHaveLength(2);
  });

  test('tokens and cost are checked before every call', async (t) => {
    const priced = await startScriptedModel(({ step }) => ({
      ...call('echo', { step }),
      usage: { inputTokens: 1000, outputTokens: 100 },
    }));
    t.onTestFinished(() => priced.close());
    const settings = { models: { default: { ...priced.config, price: { input: 1, output: 10 } } } };
    const { run } = await temporal.stage(t, { settings, tools: [echo()], script: [] });
    expect(await run({ limits: { tokens: 2000 } })).toMatchObject({
      reason: 'budget',
      usage: { steps: 2, inputTokens: 2000 },
    });
    expect(await run({ limits: { costUsd: 0.005 } })).toMatchObject({
      reason: 'budget',
      usage: { steps: 3, costUsd: expect.closeTo(0.006) },
    });
  });
});
