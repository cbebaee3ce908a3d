import { expect, test } from 'vitest';
import { audit, sharedKeys } from './audit.mjs';
import { storm } from './storm.mjs';

test('under kills of workers and server, no run is lost and no write is repeated, unapproved or silently in doubt', async () => {
  const { faults, counts } = await storm({ seed: 1, runs: 12, kills: 3 });
  expect(faults).toEqual([]);
  expect(counts).toMatchObject({ completed: 12, workerKills: 2, serverKills: 1 });
  expect(counts.writesWhoseReplyWasLost).toBeGreaterThan(0);
}, 300_000);

test('the audit finds each kind of broken promise', () => {
  const asked = { run: 'r', step: 1, tool: 'model' };
  const paid = { run: 'r', step: 1, tool: 'pay', key: 'k', approved: true, took: true };
  const judge = (arrivals, outcome = 'done', status = 'completed') => {
    const result = { status, effects: [{ arguments: { step: 1 }, outcome }] };
    return audit({ id: 'r', calls: [{ step: 1, tool: 'pay', doubts: 0 }], result }, arrivals).join();
  };
  expect(judge([asked, paid])).toBe('');
  expect(judge([asked, paid], 'done', 'failed')).toContain('did not complete');
  expect(judge([asked, paid, asked])).toContain('made again');
  expect(judge([paid, paid])).toContain('happened 2 times');
  expect(judge([{ ...paid, approved: false }])).toContain('without approval');
  expect(judge([{ ...paid, took: false, key: 'other' }, paid])).toContain('changed its idempotency key');
  expect(judge([{ ...paid, lost: true }])).toContain('nobody was asked');
  expect(judge([paid], 'failed')).toContain('the result says [failed]');
  expect(judge([], 'done')).toContain('the result says [done]');
  expect(sharedKeys([paid, paid, { ...paid, step: 2 }])).toHaveLength(1);
});
