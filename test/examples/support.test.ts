import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { answer, call, type Responder } from '../../src/testing/index.js';
import { lastResult, useExample } from './support.js';

const open = useExample('support');

/** Applies the number of days in the article that it finds to the order that it looks up. */
const clerk: Responder = (request) => {
  const order = /A-\d+/.exec(request.task)![0];
  if (request.step === 1) {
    const search = { name: 'search_knowledge', arguments: { query: 'refund policy' } };
    return { calls: [search, { name: 'shop__get_order', arguments: { order } }] };
  }
  if (request.step === 2) {
    const days = Number(/within (\d+) days/.exec(request.results[0]!.text)![1]);
    const isLate = lastResult(request, 'shop__get_order').daysSinceDelivery > days;
    return isLate ? call('hand_off', { summary: `${order} is too old.` }) : call('shop__refund_order', { order });
  }
  const paid = lastResult(request, 'shop__refund_order')?.refundedEur;
  return answer(paid ? `Refunded ${paid} EUR.` : request.last.split('\n')[0]!);
};

it('refunds an order only once it is approved, and never twice', async (context) => {
  const { start, pending, settle, client, root, read } = await open(context, { script: clerk });
  const receipt = 'sample/refunds/A-1001.json';
  const id = await start({ task: 'Refund order A-1001.' });
  expect(await pending(id)).toMatchObject([{ kind: 'approval', arguments: { order: 'A-1001' } }]);
  expect(existsSync(join(root, receipt))).toBe(false);
  await settle(id, { action: 'approve' });
  expect(await client.result(id)).toMatchObject({ answer: 'Refunded 49.5 EUR.', verified: true });
  expect(JSON.parse(read(receipt))).toMatchObject({ refundedEur: 49.5 });

  const again = await start({ task: 'Refund order A-1001.' });
  await settle(again, { action: 'approve' });
  const result = await client.result(again);
  expect(result.effects).toMatchObject([{ outcome: 'failed' }]);
  expect(result.answer).toContain('A-1001 is refunded');
});

it('hands a late refund to a person, and passes on their reply', async (context) => {
  const { start, settle, client } = await open(context, { script: clerk });
  const id = await start({ task: 'Refund order A-1003.' });
  expect(await settle(id, { action: 'answer', text: 'Taken over as T-31.' })).toMatchObject({ kind: 'handoff' });
  expect(await client.result(id)).toMatchObject({ answer: 'Taken over as T-31.', effects: [] });
});
