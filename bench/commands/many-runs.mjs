// The groups that act on many runs, or on a whole project. Each is called once at each `scale`, in a new project.
import { openStorage } from '../../dist/storage/storage.js';
import { fillIndex, until } from './site.mjs';

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

export async function batch(site, scale, time) {
  await site.service('dev');
  const count = 30 * scale;
  site.write('items.csv', `task\n${times(count, (at) => `Check order ${at}.\n`).join('')}`);
  const batches = {
    command: () => site.errand('batch', 'a', 'items.csv'),
    client: () => site.client.batches.run({ agent: 'a', file: 'items.csv' }),
  };
  await time('batch of 30 items', batches, { times: 1 });
  await time('list, among 60 runs', {
    command: () => site.errand('list'),
    client: () => site.client.list(),
    temporal: () => site.temporal('workflow', 'list', '--limit', '50'),
  });
  await time('list of an agent that has none of them', {
    command: () => site.errand('list', '--agent', 'helper'),
    client: () => site.client.list({ agent: 'helper' }),
  });
  await time('stats --rebuild of them', { command: () => site.errand('stats', '--rebuild') }, { times: 1 });
}

export async function inbox(site, scale, time) {
  await site.service('dev');
  const ids = times(20 * scale, site.newId);
  for (const id of ids) await site.client.start({ agent: 'a', task: `${id}: 2 payments` }, { id });
  await until(async () => (await site.http('/inbox')).total === ids.length);
  // The server keeps the inbox for half a second.
  const prepare = () => new Promise((resolve) => setTimeout(resolve, 500));
  await time('inbox of 20 requests', { HTTP: () => site.http('/inbox') }, { prepare });
  await time('list of those that wait', {
    command: () => site.errand('list', '--state', 'waiting'),
    client: () => site.client.list({ state: 'waiting' }),
    HTTP: () => site.http('/runs?state=waiting'),
  });
  await time('approve one of them', { command: () => site.errand('approve', ids.pop()) });
}

export async function schedules(site, scale, time) {
  await site.service('dev');
  const create = () =>
    site.client.schedules.create({ id: site.newId(), cron: '@yearly', run: { agent: 'a', task: 'Hi' } });
  await Promise.all(times(10 * scale, create));
  await until(async () => (await site.client.schedules.list()).length === 10 * scale);
  await time('schedule list, of 10', {
    command: () => site.errand('schedule', 'list'),
    client: () => site.client.schedules.list(),
    temporal: () => site.temporal('schedule', 'list'),
  });
  await time('schedule create, beside them', {
    command: () => site.errand('schedule', 'create', 'a', 'Hi', '--cron', '@yearly', '--id', site.newId()),
    client: create,
  });
}

export async function evals(site, scale, time) {
  const cases = times(
    10 * scale,
    (at) => `  - { name: case ${at}, task: Check order ${at}., expect: { answer: [Done] } }\n`,
  );
  site.write('evals/a.yaml', `cases:\n${cases.join('')}`);
  await time('eval of 10 cases, on a cold server', { command: () => site.errand('eval', '--record') }, { times: 1 });
  await time('eval --replay of them', { command: () => site.errand('eval', '--replay') }, { times: 1 });
}

export async function storage(site, scale, time) {
  await fillIndex(site.root, 10_000 * scale);
  const { memory, close } = openStorage(undefined, site.root, {});
  for (let page = 0; page < 2 * scale; page++) {
    const memories = times(1000, (at) => ({ kind: 'fact', text: `Order ${page}x${at} went to depot d${at % 70}.` }));
    await memory.add({ agent: 'a' }, ...memories);
  }
  await close();
  await time('memory list, of 2,000', { command: () => site.errand('memory', 'list') });
  await time('memory search', { command: () => site.errand('memory', 'search', 'depot d7', '--agent', 'a') });
  await time('memory add', { command: () => site.errand('memory', 'add', site.newId(), '--agent', 'a') });
  await site.service('serve');
  let years = 10;
  await time('stats of 10,000 runs', {
    command: () => site.errand('stats'),
    HTTP: () => site.http(`/stats?since=${365 * years++}d`),
  });
  await time('a page of them', { HTTP: () => site.http('/runs') });
  await time('a search of them that finds none', { HTTP: () => site.http('/runs?search=nothing') });
}

export async function project(site, scale, time) {
  site.write('tools/_shared.ts', `export const names: string[] = ${JSON.stringify(times(2000, String))};`);
  for (let at = 0; at < 10 * scale; at++) {
    const own = times(5, (next) => `tool_${(at + next) % (10 * scale)}`);
    site.write(`agents/agent-${at}.yaml`, `instructions: Work.\ntools: [read_file, ${own}]\n`);
    site.write(
      `tools/tool-${at}.ts`,
      `import { defineTool, z } from 'errand';
      import { names } from './_shared.js';
      const input = z.object({ at: z.number() });
      export default defineTool({ name: 'tool_${at}', description: 'Reads.', input, effect: 'read', run: ({ at }) => names[at] });`,
    );
  }
  await time('--help', { command: () => site.errand('--help') });
  await time('init', { command: () => site.errand('init', site.newId()) });
  const callTool = { command: () => site.errand('tool', 'tool_1', '{"at": 1}') };
  await time('tool, in a new project of 10 agents and 10 tools', callTool, { times: 1 });
  await time('tool, in that project again', callTool);
  await time('doctor there, on a cold server', { command: () => site.errand('doctor') });
  await time('run there, on a cold server', { command: () => site.errand('run', 'agent-1', 'Hi') });
}
