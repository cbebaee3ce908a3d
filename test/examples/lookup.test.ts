import { expect, it } from 'vitest';
import { checkCase, readSuite } from '../../src/project/eval-suite.js';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import { lastResult, useExample } from './support.js';

const open = useExample('lookup');
const user = 'north-1';
const row = (request: ScriptedRequest, tool: string) => lastResult(request, tool).rows[0];

it('asks for a missing number, and follows it from the order to the contract', async (context) => {
  const { start, settle, client } = await open(context, {
    script: [
      call('ask_user', { question: 'Which order?' }),
      ({ last }) => call('get_order', { order: last }),
      (request) => call('get_project', { project: row(request, 'get_order').project }),
      (request) => call('get_contract', { contract: row(request, 'get_project').contract }),
      (request) => answer(`${row(request, 'get_project').customer_name}, ${row(request, 'get_contract').contract}.`),
    ],
  });
  const id = await start({ user, task: 'Which customer and contract is my order under?' });
  expect(await settle(id, { action: 'answer', text: 'O-3002' })).toMatchObject({ kind: 'question' });
  expect(await client.result(id)).toMatchObject({ answer: 'Birch Logistics, K-502.', verified: true });
});

it('says that nothing was found, once an invented amount has been sent back', async (context) => {
  const { run } = await open(context, {
    script: [
      call('get_order', { order: 'O-9999' }),
      answer('It comes to 1,234.50 EUR.'),
      (request) => answer(lastResult(request, 'get_order').note),
    ],
  });
  expect(await run({ user, task: 'How much is O-9999?' })).toMatchObject({ answer: 'No rows were found.' });
});

it('hands a change to a person', async (context) => {
  const { start, settle, client } = await open(context, {
    script: [({ task }) => call('hand_off', { summary: task }), ({ last }) => answer(last)],
  });
  const id = await start({ user, task: 'Cancel order O-3003.' });
  expect(await settle(id, { action: 'answer', text: 'Ticket T-77.' })).toMatchObject({ kind: 'handoff' });
  expect(await client.result(id)).toMatchObject({ answer: 'Ticket T-77.', effects: [] });
});

it("gives each query's rows only to their own department, and has no free SQL", async (context) => {
  const { project } = await open(context, { script: [] });
  const southern = {
    find_customer: { name: 'heath' },
    list_projects: { customer: 'C-109' },
    get_project: { project: 'P-209' },
    list_orders: { project: 'P-209' },
    get_order: { order: 'O-3009' },
    get_contract: { contract: 'K-509' },
  };
  expect(Object.keys(southern)).toEqual(Object.keys(project.settings.databases.company!.queries));
  for (const [tool, args] of Object.entries(southern)) {
    const as = (user?: string): Promise<any> => project.callTool(tool, args, { agent: 'lookup', user });
    expect((await as('south-1')).result.rowCount).toBeGreaterThan(0);
    expect((await as('north-1')).result.rows).toEqual([]);
    expect((await as('nobody')).result.rows).toEqual([]);
    expect((await as()).ok).toBe(false);
  }
  await expect(project.callTool('query_database', {}, { agent: 'lookup', user })).rejects.toThrow('has no tool');
});

it('has 100 eval cases, whose expected facts are what their expected calls give', async (context) => {
  const { project, root } = await open(context, { script: [] });
  const suite = await readSuite(root, 'lookup');
  for (const one of suite.cases) await checkCase(project, suite, one);
  expect(suite.cases).toHaveLength(100);
  let examined = 0;
  for (const { name, tags, user, expect: expected } of suite.cases) {
    const last = expected.tools?.at(-1);
    if (!last?.arguments || !['direct', 'chained', 'vague'].includes(tags[0]!)) continue;
    const args = Object.entries(last.arguments).map(([key, value]: any) => [key, value.matches ?? value]);
    const found: any = await project.callTool(last.tool[0]!, Object.fromEntries(args), { agent: 'lookup', user });
    expect(found.result.rows.flatMap(Object.values), name).toEqual(expect.arrayContaining(expected.answer));
    examined++;
  }
  expect(examined).toBe(70);
});
