import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import type { ScheduleOptions, ScheduleSummary, Schedules } from '../../temporal/schedules.js';
import { sourceOf } from '../batch/source.js';
import { prepare } from '../follow.js';
import { examples, type InputOptions, inputOption, inputsOf, inputsOption } from '../options.js';
import { type Session, withSession } from '../session.js';
import { inline, note, print, printJson, table } from '../terminal.js';

const TRIGGER_WAIT_MS = 5000;

interface CreateOptions extends Partial<Omit<ScheduleOptions, 'batch'>>, InputOptions {
  batch?: string;
  user?: string;
  json?: boolean;
}

function timeIn(timeZone: string, iso: string | undefined): string {
  return iso ? new Date(iso).toLocaleString('sv-SE', { timeZone }) : '';
}

async function create(
  session: Session,
  schedules: Schedules,
  agent: string,
  words: string[],
  { id = agent, batch, input, inputs, user, json, ...timing }: CreateOptions,
): Promise<void> {
  const run = { agent, task: words.join(' ') || undefined, inputs: inputsOf({ input, inputs }), user };
  // A mistake would otherwise show only when the time comes, with nobody watching.
  if ((await session.server()).embedded && batch === undefined)
    (await import('../../project/task.js')).checkInput(await session.project(), run);
  await prepare(session, agent, { detach: true });
  if (session.hasProject) (await session.project()).requireModels(agent);
  const what = batch === undefined ? { run } : { batch: { ...run, ...sourceOf(session, [batch]) } };
  const schedule = await schedules.create({ id, ...timing, ...what });
  if (json) printJson(schedule);
  else print(inline(id));
  if (schedule.paused) return note(`It is paused. To let it run: ${session.hint('schedule', 'resume', id)}`);
  const { next, timeZone } = schedule;
  note(`Next, in ${timeZone}: ${next.map((time) => timeIn(timeZone, time)).join(', ')}`);
  await session.keep('stop');
}

function rowOf({ id, agent, kind, when, timeZone, paused, next, recent, skipped }: ScheduleSummary): string[] {
  const what = kind === 'batch' ? `${agent} (batch)` : agent;
  const due = paused ? 'paused' : timeIn(timeZone, next[0]);
  return [id, what, when, timeZone, due, recent.at(-1)?.id ?? '', String(skipped)];
}

/** Temporal starts the run a moment after it is asked to. */
async function trigger(session: Session, schedules: Schedules, id: string): Promise<string | undefined> {
  const last = async (): Promise<string> => JSON.stringify((await schedules.describe(id)).recent.at(-1));
  const before = await last();
  await prepare(session, undefined, { detach: true });
  await schedules.trigger(id);
  for (const end = Date.now() + TRIGGER_WAIT_MS; Date.now() < end; await sleep(100)) {
    if ((await last()) !== before) return (await schedules.describe(id)).recent.at(-1)?.id;
  }
  return undefined;
}

export function define(command: Command): void {
  const act = (action: (session: Session, schedules: Schedules) => Promise<void>): Promise<void> =>
    withSession(command, async (session) => action(session, (await session.client()).schedules));
  const onOne = (name: string, description: string): Command =>
    examples(command.command(name), `errand schedule ${name} digest`)
      .description(description)
      .argument('<id>', 'the schedule');
  const example = 'errand schedule create digest "Sum up yesterday" --cron "0 9 * * 1-5" --time-zone Europe/Paris';
  examples(command, example, 'errand schedule list');

  examples(command.command('create'), example, 'errand schedule create classify --batch data/new.csv --every 1h')
    .description('run an agent at set times')
    .argument('<agent>', 'the name of a file in agents/')
    .argument('[task...]', "what to do; by default, the agent's own task")
    .option('--cron <line>', 'minute, hour, day of the month, month and day of the week; or @daily and the like')
    .option('--every <duration>', 'in place of --cron, a period such as 30m')
    .option('--time-zone <name>', "for --cron, such as Asia/Shanghai (default: this machine's)")
    .option('--id <id>', "the schedule's id (default: the agent's name)")
    .addOption(inputOption())
    .addOption(inputsOption())
    .option('--user <name>', 'whom the runs are for')
    .option('--batch <file>', 'start a batch over this file or glob of the project, as it is at each time')
    .addOption(
      new Option('--overlap <rule>', 'what to do while the last run is still open')
        .choices(['skip', 'queue', 'allow'])
        .default('skip'),
    )
    .option('--catch-up <duration>', 'how late a run still starts after the server was down (default: 1h)')
    .option('--paused', 'create it paused')
    .option('--json', 'print the schedule as JSON')
    .action((agent: string, words: string[], options: CreateOptions) =>
      act((session, schedules) => create(session, schedules, agent, words, options)),
    );

  examples(command.command('list'), 'errand schedule list')
    .description('list the schedules, with their next times')
    .option('--json', 'print them as JSON')
    .action(({ json }: { json?: boolean }) =>
      act(async (session, schedules) => {
        const all = await schedules.list();
        if (json) printJson(all);
        else if (all.length === 0) note('No schedules.');
        else print(table([['ID', 'AGENT', 'WHEN', 'ZONE', 'NEXT', 'LAST RUN', 'SKIPPED'], ...all.map(rowOf)]));
        if (all.some(({ paused }) => !paused) && (await session.isUnattended()))
          note(`No worker is up, so nothing will run. To start one: ${session.hint('dev')}`);
      }),
    );

  onOne('pause', 'start no runs until it is resumed').action((id: string) =>
    act(async (_session, schedules) => {
      await schedules.pause(id);
      note(`Paused ${inline(id)}.`);
    }),
  );

  onOne('resume', 'go on after a pause, or after `errand stop`').action((id: string) =>
    act(async (session, schedules) => {
      await prepare(session, undefined, { detach: true });
      await schedules.resume(id);
      await session.keep('stop');
      note(`Resumed ${inline(id)}.`);
    }),
  );

  onOne('trigger', "start a run now, and print the run's id")
    .option('--json', "print the run's id as JSON")
    .action((id: string, { json }: { json?: boolean }) =>
      act(async (session, schedules) => {
        const run = await trigger(session, schedules, id);
        await session.keep(run === undefined ? 'stop' : { run });
        if (json) printJson({ id: run ?? null });
        else if (run) print(inline(run));
        else note(`Temporal has been asked. The run will show in ${session.hint('list')}`);
      }),
    );

  onOne('delete', 'delete a schedule; runs that it started go on').action((id: string) =>
    act(async (_session, schedules) => {
      await schedules.delete(id);
      note(`Deleted ${inline(id)}.`);
    }),
  );
}
