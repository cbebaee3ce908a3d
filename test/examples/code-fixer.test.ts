import { expect, test } from 'vitest';
import { answer, call } from '../../src/testing/index.js';
import { lastResult, resultsOf, useExample } from './support.js';

const open = useExample('code-fixer');
const inputs = { request: '/orders/1002' };

test('a half-made fix is sent back by the real tests, and the whole one completes', async (context) => {
  const edit = (oldText: string, newText: string) => (request: any) =>
    call('edit_file', { path: lastResult(request, 'read_file').files[0].path, oldText, newText });
  const { start, settle, pending, client, model, read } = await open(context, {
    script: [
      call('send_request', { path: inputs.request }),
      (request) => call('read_file', { path: /repo\/src\/\w+\.mjs/.exec(request.last)![0] }),
      edit('order.coupon.percent', '(order.coupon?.percent ?? 0)'),
      answer('It is fixed.'),
      edit('item.cents, 0', 'item.cents * item.quantity, 0'),
      call('run_tests'),
      (request) => answer(`The tests now end with ${/pass \d+/.exec(lastResult(request, 'run_tests').stdout)}.`),
    ],
  });
  const id = await start({ inputs });
  await pending(id);
  expect(read('repo/src/pricing.mjs')).not.toContain('coupon?.');
  expect(JSON.stringify(await settle(id, { action: 'approve' }))).toContain('+  return Math.round');
  await settle(id, { action: 'approve' });

  expect(await client.result(id)).toMatchObject({ verified: true, answer: 'The tests now end with pass 3.' });
  expect(resultsOf(model.requests[1]!, 'send_request')[0].stdout).toMatch(/^500 TypeError/);
  expect(model.requests[4]!.last).toMatch(/run_tests exited with 1.*800 !== 2400/s);
  model.assertDone();
});

test('the agent cannot pass by editing a test', async (context) => {
  const path = 'repo/test/orders.test.mjs';
  const { start, client, read } = await open(context, {
    script: ({ step }) => (step === 1 ? call('edit_file', { path, oldText: '2400', newText: '800' }) : answer('Done.')),
    edit: { 'agents/code-fixer.yaml': (text) => text.replace('steps: 40', 'repairs: 0') },
  });
  expect(await client.result(await start({ inputs }))).toMatchObject({ status: 'failed', reason: 'unverified' });
  expect(read(path)).toContain('2400');
});
