import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FatalError, RetryableError, ToolError, z } from '../../src/index.js';
import { answer, call } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';
import { echo, tool } from '../support/tools.js';

const temporal = useTemporal();

describe('the loop', () => {
  test('reads files, writes a report into its own folder unasked, and completes checked', async (t) => {
    const { run, root, model } = await temporal.stage(t, {
      files: { 'data/a.txt': 'Late delivery. Late again. 退款' },
      agent: { tools: ['count_keywords', 'write_file'], allow: { read: ['data'] }, checks: [{ file: 'report.md' }] },
      script: [
        call('count_keywords', { paths: ['data'], keywords: ['late'] }),
        ({ results }) =>
          call('write_file', { path: 'report.md', content: `late: ${(results[0]!.value as any).counts.late}` }),
        answer('See report.md.'),
      ],
    });
    const result = await run();
    model.assertDone();
    expect(result).toMatchObject({ status: 'completed', reason: 'answered', answer: 'See report.md.', verified: true });
    expect(result.usage).toMatchObject({ steps: 3, toolCalls: 2, costUsd: null });
    expect(result.effects).toMatchObject([{ tool: 'write_file', outcome: 'done', by: null }]);
    expect(readFileSync(join(root, result.files[0]!), 'utf8')).toBe('late: 2');
  });

  test('a run that nothing examined is not verified', async (t) => {
    const { run } = await temporal.stage(t, { script: [answer('Hello.')] });
    expect(await run()).toMatchObject({ status: 'completed', verified: false, checks: [] });
  });

  test("a wrong argument, an unknown tool, a ToolError and a read's throw each go back to the model", async (t) => {
    const picky = tool(
      'picky',
      'read',
      ({ n }) => {
        throw n === 1 ? new ToolError('No such order.', { next: 'ask for the number.' }) : new Error('socket closed');
      },
      { input: z.object({ n: z.number() }) },
    );
    const { run, model } = await temporal.stage(t, {
      tools: [picky],
      agent: { limits: { failures: 5 } },
      script: [
        call('picky', { n: 'one' }),
        call('pickey'),
        call('picky', { n: 1 }),
        call('picky', { n: 2 }),
        answer('Gave up.'),
      ],
    });
    expect((await run()).status).toBe('completed');
    const [wrong, unknown, declared, thrown] = model.requests.at(-1)!.results.map(({ text }) => text);
    expect(wrong).toMatch(/n.*number/);
    expect(unknown).toMatch(/no tool "pickey".*picky/);
    expect(declared).toContain('Try: ask for the number.');
    expect(thrown).toContain('socket closed');
    expect(picky.calls).toHaveLength(2);
  });

  test('a model that keeps calling a tool that does not exist is told what exists, then stopped', async (t) => {
    const { run, model } = await temporal.stage(t, { tools: [echo()], script: () => call('teleport') });
    expect(await run()).toMatchObject({ status: 'failed', reason: 'repeated_failures', usage: { steps: 3 } });
    expect(model.requests[1]!.results[0]!.text).toContain('The tools are: echo.');
  });

  test('the same call with the same result is warned about, then stopped', async (t) => {
    const { run, model } = await temporal.stage(t, { tools: [echo()], script: () => call('echo', { n: 1 }) });
    expect(await run()).toMatchObject({ reason: 'loop', usage: { steps: 4 } });
    expect(model.requests[2]!.last).toContain('already made that call');
  });

  test('input tightens limits and never widens them', async (t) => {
    const { run } = await temporal.stage(t, {
      tools: [echo()],
      agent: { limits: { steps: 4 } },
      script: ({ step }) => call('echo', { step }),
    });
    expect(await run({ limits: { steps: 2 } })).toMatchObject({
      reason: 'max_steps',
      usage: { steps: 2, toolCalls: 2 },
    });
    expect(await run({ limits: { steps: 50 } })).toMatchObject({ reason: 'max_steps', usage: { steps: 4 } });
  });

  test('a stopped run fails its workflow with the reason as the type and the result as the detail', async (t) => {
    const { start, handle } = await temporal.stage(t, {
      tools: [echo()],
      script: ({ step }) => ({ ...call('echo', { step }), delayMs: 150 }),
    });
    const id = await start({ limits: { time: '200ms' } });
    const { cause } = await handle(id)
      .result()
      .catch((error) => error);
    expect(cause).toMatchObject({ type: 'timeout', details: [{ status: 'failed', reason: 'timeout' }] });
    expect(await handle(id).query('status')).toMatchObject({ state: 'failed', pending: [] });
  });

  test('a deadline ends a run that is waiting', async (t) => {
    const { run } = await temporal.stage(t, { tools: [tool('pay', 'write')], script: [call('pay')] });
    expect(await run({ limits: { deadline: '1s' } })).toMatchObject({ reason: 'timeout', effects: [] });
  });

  test('a RetryableError gets three retries, and then goes to the model', async (t) => {
    const flaky = tool('flaky', 'read', () => {
      throw new RetryableError('busy');
    });
    const { start, client, model } = await temporal.stage(t, {
      tools: [flaky],
      script: [call('flaky'), answer('It is down.')],
    });
    const id = await start();
    expect((await client.result(id)).faults.total).toBe(4);
    expect(flaky.calls).toHaveLength(4);
    expect(model.requests[1]!.last).toMatch(/failed 4 times.*busy/);
    expect((await client.trace(id)).flatMap((event) => (event.type === 'fault' ? event.attempt : []))).toEqual([
      1, 2, 3, 4,
    ]);
  });

  test('a read that times out runs again', async (t) => {
    const slow = tool('slow', 'read', () => (slow.calls.length === 1 ? new Promise(() => {}) : 'ok'), {
      timeout: '100ms',
    });
    const { run, model } = await temporal.stage(t, { tools: [slow], script: [call('slow'), answer('Done.')] });
    await run();
    expect(model.requests[1]!.last).toBe('ok');
  });

  test('a FatalError ends the run', async (t) => {
    const doomed = tool('doomed', 'read', () => {
      throw new FatalError('the licence has expired');
    });
    const { run } = await temporal.stage(t, { tools: [doomed], script: [call('doomed')] });
    expect(await run()).toMatchObject({ reason: 'tool_error', message: 'doomed: the licence has expired' });
  });

  test('a quick tool is a local activity, and every activity has a summary', async (t) => {
    const { start, client, handle } = await temporal.stage(t, {
      tools: [echo({ quick: true }), tool('plain', 'read')],
      script: [call('echo', { n: 1 }), call('plain'), answer('Done.')],
    });
    const id = await start();
    await client.result(id);
    const events = (await handle(id).fetchHistory()).events!.filter(
      (event) => event.activityTaskScheduledEventAttributes || event.markerRecordedEventAttributes,
    );
    expect(events.map((event) => JSON.parse(Buffer.from(event.userMetadata!.summary!.data!).toString()))).toEqual([
      'Load the agent a',
      'Step 1: ask the model',
      'echo {"n":1}',
      'Step 2: ask the model',
      'plain {}',
      'Step 3: ask the model',
    ]);
    expect(events[2]!.markerRecordedEventAttributes).toBeTruthy();
  });

  test('reads run in parallel, and effects in the order that the model gave', async (t) => {
    const order: string[] = [];
    const timed = (name: string, effect: string, ms: number) =>
      tool(
        name,
        effect,
        async () => {
          order.push(`${name} starts`);
          await new Promise((done) => setTimeout(done, ms));
          order.push(`${name} ends`);
        },
        { approval: false },
      );
    const tools = [
      timed('r1', 'read', 600),
      timed('r2', 'read', 600),
      timed('w1', 'write', 100),
      timed('w2', 'write', 0),
      timed('r3', 'read', 0),
    ];
    const { run, model } = await temporal.stage(t, {
      tools,
      script: [{ calls: tools.map(({ name }) => ({ name })) }, answer('Done.')],
    });
    await run();
    expect(order.slice(0, 2).sort()).toEqual(['r1 starts', 'r2 starts']);
    expect(order.slice(4)).toEqual(['w1 starts', 'w1 ends', 'w2 starts', 'w2 ends', 'r3 starts', 'r3 ends']);
    expect(model.requests[1]!.results.map((result) => result.tool)).toEqual(['r1', 'r2', 'w1', 'w2', 'r3']);
  });
});
