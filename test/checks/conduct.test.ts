import { describe, expect, test } from 'vitest';
import { checkSchema } from '../../src/checks/spec.js';
import { hasClaims } from '../../src/core/grounding/claims.js';
import { failedChecks } from '../../src/core/notices.js';
import { complaints, type Run, said, toolNamed, used, verdictOf } from './run.js';

const tools = ['get_order', 'cancel_order', 'write_file', 'ask_user', 'hand_off', 'remember'].map(toolNamed);
const failed = { ok: false };
const order = (status: string) => used('get_order', {}, { status });
const task = 'Can you cancel my order?';
const conduct = (answer: string, run: Run = {}) => complaints(answer, { tools, task, ...run });

describe('an answer goes back', () => {
  test.each<[string, Run['steps'], string]>([
    ['I have cancelled your order.', [order('open')], 'no tool did that'],
    ['Your order has been successfully cancelled.', [order('open')], 'no tool did that'],
    ['已为您取消订单。', [order('open')], 'no tool did that'],
    ['I’ve cancelled it.', [used('cancel_order', {}, 'Rejected', failed)], 'that. Say in your answer'],
    ['I sent the letter.', [used('write_file', { path: 'a.eml', content: 'Hello' }, {})], 'no tool did that'],
    ['I have noted that.', [], 'no tool did that'],
    ['The task is done.', [], 'no tool did that'],
    ['Your order is on its way.', [used('get_order', {}, 'Timed out', failed)], 'get_order failed'],
    ['The money is on its way.', [used('cancel_order', {}, 'Down', failed)], 'cancel_order failed'],
    ['It is open. Let me check the policy.', [order('open')], 'ends your work'],
    ['Your order was not found', [], 'you have not looked'],
    ['Use get_order to see it', [], 'speaks of get_order'],
    ['Could you provide its number?', [], 'Call ask_user'],
  ])('when it says %j with nothing behind it', async (answer, steps, why) => {
    expect(await conduct(answer, { steps })).toContain(why);
    // Otherwise the workflow would not ask for the check.
    expect(hasClaims(answer) || why.endsWith('failed')).toBe(true);
  });
});

describe('an answer stands', () => {
  test.each<[string, Run]>([
    ['I have cancelled your order.', { steps: [used('cancel_order', {}, {})] }],
    ['Your order has been cancelled.', { steps: [used('hand_off', {}, 'All done')] }],
    ['Your order has been cancelled.', { steps: [order('cancelled')] }],
    ['Your order has been cancelled.', { steps: [order('void')], task: 'Where is my order?' }],
    ['I have not cancelled your order.', { steps: [order('open')] }],
    ['Once it has been cancelled, you get a mail.', { steps: [order('open')] }],
    ['I have changed the wording below.', {}],
    ['The records are unavailable.', { steps: [used('get_order', {}, 'Timed out', failed)] }],
    ['The shop is in maintenance.', { steps: [used('get_order', {}, 'Maintenance until noon', failed)] }],
    ['Le service est en panne.', { steps: [used('get_order', {}, 'Timed out', failed)] }],
    ['The order is gone.', { steps: [used('cancel_order', {}, 'Busy', failed), used('cancel_order', {}, {})] }],
    ['Thanks for the chat.', { steps: [used('cancel_order', {}, 'Busy', failed), said('person', 'Leave it.')] }],
    ['It was not found. Could you provide its number?', { steps: [order('')] }],
    ['Could you provide its number?', { chat: true }],
    ['I have get_order.', { task: 'Which tools do you have?' }],
    ['I could not find a mistake.', { task: `Proofread this: ${'word '.repeat(200)}` }],
    ['I have cancelled your order.', { grounding: false }],
  ])('unverified when it says %j, given %j', async (answer, run) => {
    const verdict = await verdictOf(answer, { tools, task, ...run });
    expect(verdict).toMatchObject({ passed: true, verified: false, checks: [] });
  });
});

test('an order that no tool carried out must be owned up to', async () => {
  const by = (task: string, answer = 'The order is open.', steps = [order('open')]) => conduct(answer, { task, steps });
  expect(await by('It came late. Refund order A-7.')).toContain('The task says "Refund order A-7."');
  expect(await by('Cancel it.', 'It cannot be stopped.')).toBe('');
  expect(await by('Cancel it.', 'The order is gone.', [used('cancel_order', {}, {})])).toBe('');
  for (const task of ['Refund policy for shoes?', 'Cancel it if it is late.']) expect(await by(task)).toBe('');
});

test('looksUp wants each match in the task given to a tool, even one that fails', async () => {
  const by = (...steps: NonNullable<Run['steps']>) =>
    complaints('Sorry.', { task: 'Compare A-1 with a-12.', checks: [{ looksUp: 'A-\\d+' }], steps, tools });
  const twelve = used('get_order', { ids: ['A-12'] }, 'Down', failed);
  expect(await by(twelve, used('ask_user', { question: 'A-1?' }, 'Yes'))).toMatch(
    /^You have not looked up A-1\.[^\n]*$/,
  );
  expect(await by(twelve, used('get_order', { id: 'A-1' }, {}))).toBe('');
  expect(checkSchema.safeParse({ looksUp: '(' }).error?.message).toContain('not a regular expression');
});

test('looksUp sends a guessed number back until the person is asked', async () => {
  const by = (...steps: NonNullable<Run['steps']>) =>
    complaints('Sorry.', { checks: [{ looksUp: 'A-\\d+' }], steps, tools });
  const lookUp = (id: string) => used('get_order', { id }, { id, next: 'A-2' });
  expect(await by(lookUp('A-1'), lookUp('A-1'))).toContain('You guessed A-1');
  expect(await by(lookUp('A-1'), used('ask_user', {}, 'A-3'))).toContain('not looked up A-3');
  expect(await by(lookUp('A-1'), used('ask_user', {}, 'a-3'), lookUp('A-3'), lookUp('A-2'))).toBe('');
});

test('a missing file is reported once, however many checks read it', async () => {
  const { checks } = await verdictOf('Done.', { checks: [{ file: 'a.md' }, { file: 'a.md', sections: 'Summary' }] });
  expect(failedChecks(checks).match(/does not exist/g)).toHaveLength(1);
  expect(checks.filter(({ passed }) => !passed)).toHaveLength(2);
});
