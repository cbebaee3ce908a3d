import { expect, test } from 'vitest';
import { answer, call, type Responder } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';

const temporal = useTemporal();

const reading = (name: string, run: (args: any) => unknown) => ({
  name,
  description: 'Reads.',
  input: { type: 'object' },
  effect: 'read',
  run,
});

test.concurrent('a run that keeps claiming a file it never wrote fails, and keeps its draft', async (context) => {
  const { run, model } = await temporal.stage(context, {
    agent: { tools: ['write_file'] },
    script: () => answer('I saved it to report.md.'),
  });
  expect(await run()).toMatchObject({ reason: 'unverified', answer: 'I saved it to report.md.', verified: false });
  expect(model.requests).toHaveLength(3);
});

test.concurrent('an answer that hides the failure of every call goes back, though it has no figure', async (context) => {
  const { run, model } = await temporal.stage(context, {
    tools: [reading('stock', () => Promise.reject(new Error('The database is down.')))],
    script: [call('stock', {}), answer('The shelves are full.'), answer('I could not see the stock.')],
  });
  expect(await run()).toMatchObject({ status: 'completed', verified: false, answer: 'I could not see the stock.' });
  expect(model.requests[2]?.last).toContain('Your call of stock failed');
});

test.concurrent('a run that corrects a total that did not add up completes', async (context) => {
  const table = (total: number) => `Team|N\n-|-\nA|120\nB|85\nTotal|${total}`;
  const { run, model } = await temporal.stage(context, {
    tools: [reading('count', () => ({ a: 120, b: 85 }))],
    script: [call('count', {}), answer(table(215)), answer(table(205))],
  });
  expect(await run()).toMatchObject({ status: 'completed', verified: true });
  expect(model.requests[2]?.last).toContain('adds up to 205');
});

test.concurrent('figures trace to a stored result that was summarised away, and not to its summary', async (context) => {
  let steps = 0;
  const script: Responder = ({ tools }) => {
    if (tools.length === 0) return answer('So far the figure is 55,731.');
    steps++;
    return steps <= 9 ? call('page', { page: steps }) : answer(steps === 10 ? 'It is 55,731.' : 'It is 91,827.');
  };
  const page = ({ page }: any) => (page === 1 ? `${'filler '.repeat(5000)}91827` : `${page} ${'words '.repeat(600)}`);
  const { start, client, model } = await temporal.stage(context, {
    agent: { context: { tokens: 4000 } },
    tools: [reading('page', page)],
    script,
  });
  expect(await client.result(await start())).toMatchObject({
    status: 'completed',
    verified: true,
    answer: 'It is 91,827.',
  });
  expect(model.requests.some(({ tools }) => tools.length === 0)).toBe(true);
});
