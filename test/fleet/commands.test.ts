import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { Schedules } from '../../src/temporal/schedules.js';
import { answer, call } from '../../src/testing/index.js';
import { CLEAN_ENV, MAIN } from '../cli/support.js';
import { type Cleanup, type StageOptions, tempFolder, until, useTemporal } from '../support/harness.js';
import { tool } from '../support/tools.js';

const temporal = useTemporal();
const AGENT = { 'agents/a.yaml': 'instructions: Answer.' };

async function stage(t: Cleanup, options: StageOptions) {
  const staged = await temporal.stage(t, { ...options, files: { ...AGENT, ...options.files } });
  const { root: cwd, connection, taskQueue, model } = staged;
  const env = { ...CLEAN_ENV, ...model.env, TEMPORAL_ADDRESS: connection.address, ERRAND_TASK_QUEUE: taskQueue };
  const errand = (...args: string[]) =>
    execa(process.execPath, [MAIN, ...args], { cwd, env, extendEnv: false, reject: false });
  return { ...staged, errand, schedules: staged.client.schedules };
}

describe.concurrent('the commands', () => {
  test('batch reads a list from outside the project, and the same line finishes it but never repeats it', async (t) => {
    let broken = true;
    const { errand, root, model } = await stage(t, {
      script: ({ task }) => (broken && task === 'Two' ? { status: 400 } : answer(`${task}!`)),
    });
    const list = join(tempFolder(t, { 'list.csv': 'task\nOne\nTwo\n' }), 'list.csv');
    const first = await errand('batch', 'a', list, '--worker');
    expect(first).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('1 of 2 items completed, 1 failed') });
    broken = false;
    const { exitCode, stdout } = await errand('batch', 'a', list, '--retry-failed');
    expect(exitCode).toBe(0);
    expect(readFileSync(join(root, stdout.split('\n')[1]!), 'utf8')).toMatch(/One!.*\n.*Two!/);
    expect((await errand('batch', 'a', list)).stderr).toContain('nothing was started');
    expect(model.requests).toHaveLength(3);
  });

  test('a schedule is created in its zone, listed, paused, triggered and deleted', async (t) => {
    const { errand, schedules, client } = await stage(t, { script: ({ task }) => answer(task) });
    const when = ['--cron', '30 9 * * mon-fri', '--time-zone', 'Asia/Shanghai'];
    const created = JSON.parse(
      (await errand('schedule', 'create', 'a', 'Sum up', '--id', 'daily', ...when, '--json')).stdout,
    );
    expect(created.next[0]).toMatch(/T01:30:00/);
    await schedules.pause('daily');
    expect(await until(async () => (await schedules.list())[0])).toMatchObject({ when: when[1], paused: true });
    const { stdout: id } = await errand('schedule', 'trigger', 'daily');
    expect(await client.result(id)).toMatchObject({ status: 'completed', answer: 'Sum up' });
    await expect(new Schedules({ ...client, taskQueue: 'other' }).delete('daily')).rejects.toThrow('no schedule');
    await schedules.delete('daily');
    expect(await schedules.list()).toEqual([]);
  });

  test('a schedule starts a batch by itself, and one that would misfire is refused', async (t) => {
    const { schedules, model } = await stage(t, {
      files: { 'list.csv': 'task\nOne\n' },
      script: () => answer('Done.'),
    });
    const batch = { agent: 'a', file: 'list.csv' };
    await schedules.create({ id: 'often', every: '1s', batch });
    await until(() => model.requests.length > 0);
    await expect(schedules.create({ id: 'often', every: '1h', batch })).rejects.toMatchObject({ code: 'conflict' });
    await schedules.delete('often');
    for (const [timing, why] of [
      [{}, 'one of cron'],
      [{ cron: '0 0 9 * * *' }, 'not five fields'],
      [{ cron: '0 9 1 * mon' }, 'both'],
      [{ cron: '61 9 * * *' }, 'Temporal refused'],
      [{ cron: '0 9 30 2 *' }, 'never comes'],
      [{ cron: '@daily', timeZone: 'Paris' }, 'not a time zone'],
    ] as const) {
      await expect(schedules.create({ id: 'bad', batch, ...timing })).rejects.toThrow(why);
    }
  });

  test('doctor says why a run is not moving, and what is wrong with the model', async (t) => {
    const { errand, start, pending, client } = await stage(t, {
      tools: [tool('pay', 'write')],
      script: ({ tools }) => (tools.length > 0 ? call('pay', {}) : { status: 401, body: { error: 'Bad key.' } }),
    });
    const id = await start();
    const [request] = await pending(id);
    await client.temporal.workflow.start('agent', { workflowId: 'lost', taskQueue: 'typo', args: [{ agent: 'a' }] });
    const [waiting, lost] = await Promise.all([errand('doctor', id, '--offline'), errand('doctor', 'lost', '--json')]);
    expect(waiting.exitCode, waiting.stdout).toBe(0);
    expect(waiting.stdout).toContain(`errand approve ${id} ${request!.id}`);
    expect(lost.exitCode).toBe(1);
    expect(JSON.parse(lost.stdout).findings.filter(({ status }: any) => status === 'fail')).toMatchObject([
      { check: 'model', message: expect.stringContaining('401') },
      { check: 'run', message: expect.stringContaining('No worker polls the task queue typo') },
    ]);
  });
});
