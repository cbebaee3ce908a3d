import { createHmac } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { z } from '../../src/index.js';
import { answer, call } from '../../src/testing/index.js';
import { until, useTemporal } from '../support/harness.js';
import { echo, latch, tool } from '../support/tools.js';

const temporal = useTemporal();
const refund = () =>
  tool('refund', 'write', ({ amount }) => ({ refunded: amount }), { input: z.object({ amount: z.number().max(100) }) });

describe('approvals', () => {
  test('a write waits for a signal, and the trace says who decided on which arguments', async (t) => {
    const pay = refund();
    const { start, pending, handle, client } = await temporal.stage(t, {
      tools: [pay],
      script: [{ text: 'It is owed.', ...call('refund', { amount: 5 }) }, answer('Done.')],
    });
    const id = await start({ user: 'sales' });
    const [request] = await pending(id);
    expect(request).toMatchObject({ kind: 'approval', tool: 'refund', arguments: { amount: 5 }, why: 'It is owed.' });
    expect(Date.parse(request!.expiresAt!) - Date.parse(request!.openedAt)).toBe(7 * 86_400_000);
    await until(async () => (await client.list({ state: 'waiting', agent: 'a' })).length === 1);
    expect(pay.calls).toEqual([]);
    await handle(id).signal('approve', { id: request!.id, by: 'finance', reason: 'as agreed' });
    expect((await client.result(id)).effects).toEqual([
      { tool: 'refund', arguments: { amount: 5 }, outcome: 'done', by: 'finance' },
    ]);
    expect(pay.calls).toMatchObject([{ context: { approval: { by: 'finance' }, user: 'sales', runId: id } }]);
    expect((await client.trace(id)).find((event) => event.type === 'decision')).toMatchObject({
      action: 'approve',
      by: 'finance',
      text: 'as agreed',
      identity: 'self-declared',
      arguments: { amount: 5 },
    });
  });

  test('edited arguments are validated again, and the model hears of the edit', async (t) => {
    const pay = refund();
    const { start, pending, client, model } = await temporal.stage(t, {
      tools: [pay],
      script: [call('refund', { amount: 5 }), answer('Done.')],
    });
    const id = await start();
    const decision = { action: 'approve', id: (await pending(id))[0]!.id, by: 'finance' } as const;
    expect(await client.decide(id, { ...decision, arguments: { amount: 500 } })).toMatchObject({
      accepted: false,
      reason: expect.stringContaining('amount'),
    });
    expect(await client.decide(id, { ...decision, arguments: { amount: 3 } })).toEqual({ accepted: true });
    expect((await client.result(id)).effects[0]!.arguments).toEqual({ amount: 3 });
    expect(pay.calls.map(({ args }) => args)).toEqual([{ amount: 3 }]);
    expect(model.requests[1]!.last).toContain('{"amount":3}');
  });

  test('requests open together, are answered in any order, and a rejection shows in the result', async (t) => {
    const pay = refund();
    const calls = [1, 2, 3].map((amount) => ({ name: 'refund', arguments: { amount } }));
    const { start, pending, client, model } = await temporal.stage(t, {
      tools: [pay],
      script: [{ calls }, answer('All were refunded.')],
    });
    const id = await start();
    const [first, second, third] = await pending(id, 3);
    await client.decide(id, { action: 'approve', id: third!.id, by: 'x' });
    await client.decide(id, { action: 'reject', id: second!.id, by: 'y', reason: 'a duplicate' });
    expect(pay.calls).toEqual([]);
    await client.decide(id, { action: 'approve', id: first!.id, by: 'x' });
    const { effects } = await client.result(id);
    expect(pay.calls.map(({ args }) => args.amount)).toEqual([1, 3]);
    expect(new Set(pay.calls.map(({ context }) => context.idempotencyKey)).size).toBe(2);
    expect(effects).toContainEqual({
      tool: 'refund',
      arguments: { amount: 2 },
      outcome: 'rejected',
      by: 'y',
      note: 'a duplicate',
    });
    expect(model.requests[1]!.results[1]!.text).toContain('a duplicate');
  });

  test('an expired approval counts as rejected', async (t) => {
    const pay = refund();
    const { run } = await temporal.stage(t, {
      tools: [pay],
      agent: { approval: { timeout: '200ms' } },
      script: [call('refund', { amount: 1 }), answer('Not done.')],
    });
    expect((await run()).effects).toMatchObject([{ outcome: 'rejected', by: null }]);
    expect(pay.calls).toEqual([]);
  });

  test('an approval that waited for a worker past the expiry runs nothing', async (t) => {
    const pay = refund();
    const stage = await temporal.stage(t, {
      tools: [pay],
      agent: { approval: { timeout: '2s' } },
      script: [call('refund', { amount: 1 }), answer('Not done.')],
    });
    const id = await stage.start();
    const { request } = (await until(async () =>
      (await stage.client.trace(id)).find((event) => event.type === 'request'),
    )) as any;
    await stage.stop();
    await until(() => Date.now() > Date.parse(request.expiresAt));
    await stage
      .handle(id)
      .signal('approve', { id: request.id, by: 'x' })
      .catch(() => {});
    await stage.addWorker();
    expect((await stage.client.result(id)).effects).toMatchObject([{ outcome: 'rejected' }]);
    expect(pay.calls).toEqual([]);
  });

  test('malformed, misdirected and repeated signals change nothing, and the first valid decision wins', async (t) => {
    const pay = refund();
    const { start, pending, handle, client, statusWhen } = await temporal.stage(t, {
      tools: [pay],
      script: [call('refund', { amount: 1 }), answer('Not done.')],
    });
    const id = await start();
    const request = (await pending(id))[0]!.id;
    const deep = `{"id":"${request}","by":"x","arguments":${'{"a":'.repeat(20_000)}1${'}'.repeat(20_001)}`;
    for (const raw of ['{not json', deep]) {
      await client.temporal.workflowService.signalWorkflowExecution({
        namespace: 'default',
        workflowExecution: { workflowId: id },
        signalName: 'approve',
        input: { payloads: [{ metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from(raw) }] },
      });
    }
    const bad: [string, unknown][] = [
      ['approve', { id: 'nope', by: 'x' }],
      ['approve', { id: request }],
      ['approve', { id: request, by: 'x', args: { amount: 0 } }],
      ['approve', 'yes'],
      ['answer', { id: request, by: 'x', text: 'yes' }],
      ['say', null],
      ['aprove', {}],
    ];
    for (const [name, payload] of bad) await handle(id).signal(name, payload);
    const status = await statusWhen(id, ({ ignored }) => ignored.length === 9);
    expect(status).toMatchObject({ state: 'waiting', pending: [{ id: request }] });
    expect(status.ignored.map(({ reason }) => reason).join('\n')).toMatch(
      /not valid JSON.*nested deeper.*No open request has the id nope.*"by" must.*"args" is not one of/s,
    );
    await handle(id).signal('reject', { id: request, by: 'first' });
    await handle(id)
      .signal('approve', { id: request, by: 'second' })
      .catch(() => {});
    expect((await client.result(id)).effects).toMatchObject([{ outcome: 'rejected', by: 'first' }]);
    expect(pay.calls).toEqual([]);
  });

  test('a file that changed while its diff waited is asked about afresh', async (t) => {
    const { start, pending, client, root, statusWhen } = await temporal.stage(t, {
      files: { 'notes/a.txt': 'one\n' },
      agent: { tools: ['write_file'], allow: { write: ['notes'] } },
      script: [call('write_file', { path: 'notes/a.txt', content: 'new\n' }), answer('Done.')],
    });
    const id = await start();
    const [first] = await pending(id);
    writeFileSync(join(root, 'notes/a.txt'), 'two\n');
    await client.decide(id, { action: 'approve', id: first!.id, by: 'x' });
    const again = await statusWhen(id, (status) => status.pending[0] && status.pending[0].id !== first!.id);
    expect(again.pending[0]!.diff).toContain('-two');
    expect(readFileSync(join(root, 'notes/a.txt'), 'utf8')).toBe('two\n');
  });

  test('a signed webhook hears of a request and of the end', async (t) => {
    const heard: any[] = [];
    const hook = createServer(async (request, response) => {
      const [body, { headers }] = [await text(request), request];
      const expected = createHmac('sha256', 'hook-secret-1')
        .update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`)
        .digest('base64');
      heard.push({ ...JSON.parse(body), signed: headers['webhook-signature'] === `v1,${expected}` });
      response.end();
    });
    await new Promise<void>((done) => hook.listen(0, '127.0.0.1', done));
    t.onTestFinished(() => void hook.close());
    const { start, client } = await temporal.stage(t, {
      tools: [refund()],
      env: { HOOK: 'hook-secret-1' },
      settings: {
        notify: { url: `http://127.0.0.1:${(hook.address() as any).port}/`, secretEnv: 'HOOK' },
        server: { url: 'https://errand.example' },
      },
      script: [call('refund', { amount: 1 }), answer('Done.')],
    });
    const id = await start();
    const { request, url } = await until(() => heard[0]);
    expect(url).toBe(`https://errand.example/#/inbox/${id}/${request.id}`);
    await client.decide(id, { action: 'approve', id: request.id, by: 'x' });
    await client.result(id);
    expect(heard).toMatchObject([
      { type: 'request.opened', signed: true },
      { type: 'run.ended', signed: true, result: { status: 'completed' } },
    ]);
  });
});

describe('questions and steering', () => {
  test('a step that sends a mail and asks a question sends one mail, also across a restart', async (t) => {
    const mail = tool('send_email', 'write', () => 'sent', { approval: false });
    const stage = await temporal.stage(t, {
      tools: [mail],
      agent: { tools: ['send_email', 'ask_user'] },
      script: [
        {
          calls: [
            { name: 'send_email' },
            { name: 'ask_user', arguments: { question: 'Which year?', options: ['this', 'last'] } },
          ],
        },
        ({ last }) => answer(last),
      ],
    });
    const id = await stage.start();
    const [question] = await stage.pending(id);
    expect(question).toMatchObject({ kind: 'question', question: 'Which year?', options: ['this', 'last'] });
    await until(() => mail.calls.length);
    await stage.stop();
    await stage.addWorker();
    await stage.handle(id).signal('answer', { id: question!.id, by: 'x', text: 'last' });
    expect((await stage.client.result(id)).answer).toBe('last');
    expect(mail.calls).toHaveLength(1);
  });

  test('a hand-off gives the model what the person replied, and a wait is a timer outside the time limit', async (t) => {
    const { start, pending, client, model, statusWhen } = await temporal.stage(t, {
      agent: { tools: ['hand_off', 'wait'] },
      script: [call('hand_off', { summary: 'I am stuck.' }), call('wait', { duration: '1500ms' }), answer('Done.')],
    });
    const id = await start();
    const [request] = await pending(id);
    expect(request).toMatchObject({ kind: 'handoff', question: 'I am stuck.' });
    await client.decide(id, { action: 'answer', id: request!.id, by: 'x', text: 'Fixed it.' });
    await statusWhen(id, ({ state, detail }) => state === 'waiting' && detail?.startsWith('Waiting until'));
    expect((await client.result(id)).status).toBe('completed');
    expect(model.requests[2]!.results.map((result) => result.text)).toEqual([
      'Fixed it.',
      expect.stringContaining('The wait is over'),
    ]);
  });

  test('a paused run takes no step, and a message reaches the model at the next one', async (t) => {
    const gate = latch();
    const slow = tool('slow', 'read', () => gate.promise.then(() => 'ok'));
    const { start, client, model, statusWhen } = await temporal.stage(t, {
      tools: [slow],
      script: [call('slow'), ({ last }) => answer(last)],
    });
    const id = await start();
    await until(() => slow.calls.length);
    await client.pause(id);
    await client.say(id, 'Use euros.', 'x');
    gate.resolve();
    await statusWhen(id, ({ state, usage }) => state === 'paused' && usage.toolCalls === 1);
    expect(model.requests).toHaveLength(1);
    await client.resume(id);
    expect((await client.result(id)).answer).toBe('Use euros.');
  });

  test('a message that arrives while the model gives its answer is not lost', async (t) => {
    const stage = await temporal.stage(t, {
      script: [() => stage.client.say('late', 'And in French.').then(() => answer('Hello.')), answer('Bonjour.')],
    });
    expect((await stage.client.result(await stage.start({}, 'late'))).answer).toBe('Bonjour.');
  });

  test('a chat is one run whose steps start again each turn', async (t) => {
    const { start, client, statusWhen } = await temporal.stage(t, {
      tools: [echo()],
      agent: { limits: { steps: 2 } },
      script: ({ step, messages }) =>
        step % 2
          ? call('echo', { n: 1 })
          : answer(`You said ${messages.findLast((message) => message.role === 'user')!.content}`),
    });
    const id = await start({ task: undefined, chat: true });
    for (const [turn, words] of ['one', 'two', 'three'].entries()) {
      await statusWhen(id, ({ state, step }) => state === 'waiting' && step === turn * 2);
      await client.say(id, words);
    }
    await client.end(id);
    expect(await client.result(id)).toMatchObject({
      status: 'completed',
      answer: 'You said three',
      usage: { steps: 6 },
    });
    expect((await client.trace(id)).filter((event) => event.type === 'answer')).toHaveLength(3);
  });
});
