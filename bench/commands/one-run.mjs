// The groups that act on one run. Each is called once at each `scale`, in a new project.
import { until } from './site.mjs';

const prose = (bytes) => 'Check order 4711 of 2030-01-31 against its invoice. '.repeat(bytes / 52);
const startArgs = (id, input) => ['-t', 'errand', '--type', 'agent', '-w', id, '-i', JSON.stringify(input)];
const queryStatus = (site, id) => site.temporal('workflow', 'query', '-w', id, '--name', 'status');
const allEvents = async (site, id) => (await site.send(`/runs/${id}/events`)).text();

function statusFaces(site, id) {
  return {
    command: () => site.errand('status', id),
    client: () => site.client.status(id),
    HTTP: () => site.http(`/runs/${id}`),
    temporal: () => queryStatus(site, id),
  };
}

async function finishedRun(site, calls) {
  const id = site.newId();
  const { status, message } = await site.client.run({ agent: 'a', task: `${id}: ${calls}` }, { id });
  if (status !== 'completed') throw new Error(message);
  return id;
}

export async function start(site, scale, time) {
  const task = prose(10_000 * scale);
  const inputs = { rows: Array.from({ length: 100 * scale }, (_, at) => ({ order: `A-${at}`, amount: at * 1.5 })) };
  await time('run of a 10 KB task, on a cold server', { command: () => site.errand('run', 'a', task) });
  await site.service('dev');
  for (const [what, more] of Object.entries({ 'a 10 KB task': { task }, '100 rows of inputs': { inputs } })) {
    const input = { agent: 'a', task: 'Check these.', ...more };
    await time(`run of ${what}, with a worker up`, {
      command: () => site.errand('run', 'a', input.task, '--inputs', JSON.stringify(input.inputs ?? {})),
      client: () => site.client.run(input),
      HTTP: async () => allEvents(site, (await site.http('/runs', input)).id),
      temporal: () => site.temporal('workflow', 'execute', ...startArgs(site.newId(), input)),
    });
  }
}

export async function decisions(site, scale, time) {
  const id = site.newId();
  const [stopServing, stopWorking] = [await site.service('serve'), await site.service('worker')];
  await site.client.start({ agent: 'a', task: `${id}: ${100 * scale} sums, 1000 payments` }, { id });
  let last;
  const prepare = async () => {
    last = await until(async () => (await site.client.status(id)).pending.find((open) => open.id !== last)?.id);
    return last;
  };
  await until(async () => (await site.client.status(id)).pending.length > 0);
  await time('status of an open run of 100 steps', statusFaces(site, id));
  const signal = (name, payload) => site.temporal('workflow', 'signal', '-w', id, '--name', name, '-i', payload);
  for (const action of ['approve', 'reject']) {
    const faces = {
      command: () => site.errand(action, id),
      client: (request) => site.client.decide(id, { action, id: request, by: 'bench' }),
      HTTP: (request) => site.http(`/runs/${id}/requests/${request}`, { action }),
      temporal: (request) => signal(action, JSON.stringify({ id: request, by: 'bench' })),
    };
    await time(`${action}, after 100 steps`, faces, { prepare });
  }
  const text = prose(1000 * scale);
  await time('say, of 1 KB', {
    command: () => site.errand('say', id, text),
    client: () => site.client.say(id, text),
    HTTP: () => site.http(`/runs/${id}/say`, { text }),
    temporal: () => signal('say', JSON.stringify({ text })),
  });

  // `approve` has left a background worker on duty.
  await stopWorking();
  await site.errand('stop');
  const { command, client } = statusFaces(site, id);
  await time('status of that run, with no worker', { command, client });
  await stopServing();
  await time('status of that run, on a cold server', { command });
  const settle = async () => {
    await until(async () => JSON.parse(await site.errand('status', id, '--json')).pending.length > 0);
    await site.errand('stop');
  };
  await time('approve, on a cold server', { command: () => site.errand('approve', id) }, { prepare: settle, times: 2 });
}

export async function history(site, scale, time) {
  await site.service('dev');
  const steps = 100 * scale;
  const id = await finishedRun(site, `${steps} sums`);
  await time('status of an ended run of 100 steps', statusFaces(site, id));
  await time('trace of an ended run of 100 steps', {
    command: () => site.errand('trace', id),
    client: () => site.client.trace(id),
    HTTP: () => allEvents(site, id),
  });
  await time('the prompt of its last step', {
    command: () => site.errand('trace', id, '--step', `${steps}`, '--prompt'),
    client: () => site.client.prompt(id, steps),
  });
  await time('export of it', { command: () => site.errand('export', id, '--force') });
  await time('trace of that export', { command: () => site.errand('trace', `${id}.zip`) });
  await time('fork at its last step, to the end', {
    command: () => site.errand('fork', id, '--step', `${steps}`),
    client: async () => site.client.result((await site.client.fork(id, { step: steps })).id),
  });
}

export async function family(site, scale, time) {
  await site.service('dev');
  const id = await finishedRun(site, `${10 * scale} helpers, ${10 * scale} pages`);
  await time('trace with 10 sub-agents and 10 stored results', {
    command: () => site.errand('trace', id),
    client: () => site.client.trace(id),
  });
  await time('export of that family', { command: () => site.errand('export', id, '--force') });
  await time("trace of that family's export", { command: () => site.errand('trace', `${id}.zip`) });
}

export async function chat(site, scale, time) {
  await site.service('dev');
  const { id } = await site.http('/runs', { agent: 'a', task: 'Hello.', chat: true });
  const leaving = new AbortController();
  const events = site.client.events(id, { follow: true, signal: leaving.signal })[Symbol.asyncIterator]();
  const answered = async (said) => {
    await said;
    while ((await events.next()).value.type !== 'answer');
  };
  await answered();
  for (let turn = 1; turn < 10 * scale; turn++) await answered(site.client.say(id, prose(300)));
  const text = 'And then?';
  await time('a turn of a chat, after 10', {
    command: () => answered(site.errand('say', id, text)),
    client: () => answered(site.client.say(id, text)),
    HTTP: () => answered(site.http(`/runs/${id}/say`, { text })),
    temporal: () =>
      answered(site.temporal('workflow', 'signal', '-w', id, '--name', 'say', '-i', JSON.stringify({ text }))),
  });
  leaving.abort();

  const prepare = async () => {
    const { id } = await site.client.start({ agent: 'a', task: `${site.newId()}: ${scale} sums, 1 questions` });
    return [id, (await until(async () => (await site.client.status(id)).pending[0])).id];
  };
  const answers = {
    command: ([id]) => site.errand('answer', id, prose(1000 * scale)),
    client: ([run, id]) => site.client.decide(run, { action: 'answer', id, by: 'bench', text: prose(1000 * scale) }),
    HTTP: ([run, id]) => site.http(`/runs/${run}/requests/${id}`, { action: 'answer', text: prose(1000 * scale) }),
  };
  await time('answer, of 1 KB', answers, { prepare });
  for (const verb of ['pause', 'cancel']) {
    const faces = {
      command: ([id]) => site.errand(verb, id),
      client: ([id]) => site.client[verb](id),
      HTTP: ([id]) => site.http(`/runs/${id}/${verb}`, {}),
    };
    await time(`${verb}, after 1 step`, faces, { prepare });
  }
}
