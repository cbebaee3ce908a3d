import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { formatDuration } from '../../core/duration.js';
import { shareOf } from '../../project/eval-suite.js';
import { type AddOptions, addCase } from '../eval/add.js';
import { junitXml } from '../eval/junit.js';
import { type RunOptions, runEvals } from '../eval/run.js';
import { plan, type Selection } from '../eval/select.js';
import { showSuite } from '../eval/show.js';
import { EXIT } from '../exit.js';
import { examples, wholeNumber, workerOption } from '../options.js';
import { type Session, withSession } from '../session.js';
import { counted } from '../show/result.js';
import { inline, note, paint, print, printJson } from '../terminal.js';

interface Options extends Selection, Omit<RunOptions, 'id'> {
  resume?: string;
  junit?: string;
  json?: boolean;
  worker?: boolean;
}

function share(text: string): number {
  const value = /^\d*\.?\d+$/.test(text) ? Number(text) : shareOf(text);
  if (typeof value === 'number' && value <= 1) return value;
  throw new InvalidArgumentError('Expected a share such as 90% or 0.9.');
}

function evalId(text: string): string {
  if (/^[0-9a-f]{8}$/.test(text)) return text;
  throw new InvalidArgumentError('Expected the eight characters that the eval printed when it started.');
}

async function evaluate(session: Session, names: string[], options: Options): Promise<number> {
  const project = await session.project();
  const suites = await plan(project, names, options);
  const cases = suites.flatMap((planned) => planned.cases);
  const ours = await session.runsHere(options);
  if (ours && !options.replay) for (const agent of new Set(cases.map((one) => one.agent))) project.requireModels(agent);
  if (ours) await session.work();

  const id = options.resume ?? randomBytes(4).toString('hex');
  const total = cases.length * options.repeat;
  let done = 0;
  note(paint('dim', `Eval ${id}: ${counted(total, 'run')}${ours ? '' : ", for that server's workers"}`));
  const running = runEvals(project, await session.client(), suites, {
    ...options,
    id,
    signal: session.interruption.signal,
    onSaved: (path) => note(`Saved ${inline(session.display(path))}`),
    onRun(suite, name, { passed, ms }) {
      if (session.interruption.signal.aborted) return;
      const verdict = passed ? paint('green', 'pass') : paint('red', 'FAIL');
      note(`${++done}/${total} ${verdict} ${inline(`${suite}: ${name}`)} ${paint('dim', formatDuration(ms))}`);
    },
  });
  const reports = await Promise.race([session.interruption.wait(), running]);
  if (!reports) {
    note(`\nThe runs are saved. To go on, give the same command with ${paint('cyan', `--resume ${id}`)}`);
    return EXIT.interrupted;
  }

  const ok = reports.every((report) => report.ok);
  if (options.json) printJson({ id, ok, suites: reports });
  else print(`\n${reports.map((report) => showSuite(report, (run) => session.hint('trace', run))).join('\n\n')}`);
  if (options.junit !== undefined) {
    await mkdir(dirname(session.path(options.junit)), { recursive: true });
    await writeFile(session.path(options.junit), junitXml(reports));
  }
  return ok ? EXIT.done : EXIT.failed;
}

export function define(command: Command): void {
  examples(
    command,
    'errand eval',
    'errand eval lookup --sample 20 --repeat 3',
    'errand eval --replay --junit evals.xml',
  )
    .description('Run the cases in evals/*.yaml and score them. No real effect is performed.')
    .argument('[suites...]', 'names of files in evals/; by default, all')
    .option(
      '--case <text>',
      'only cases with this name or tag, or this text in their name; may be repeated',
      (text, earlier: string[] = []) => [...earlier, text],
    )
    .option('--sample <n>', 'only this many cases of each suite', wholeNumber(1))
    .option('--seed <text>', 'picks another sample')
    .option('--repeat <n>', 'run each case this many times', wholeNumber(1, 100), 1)
    .option('--concurrency <n>', 'how many runs at once', wholeNumber(1, 200), 4)
    .option('--threshold <share>', "the least accuracy, such as 90%, in place of the suite's", share)
    .option('--save-baseline', 'keep these scores, to compare later evals with')
    .option('--record', "keep the model's replies of each case that it gets right")
    .addOption(new Option('--replay', 'play recorded replies, and call no model').conflicts('record'))
    .option('--resume <id>', 'go on with an eval that was interrupted', evalId)
    .option('--junit <file>', 'also write the report as JUnit XML')
    .addOption(workerOption())
    .option('--json', 'print the report as JSON')
    .action((names: string[], options: Options) =>
      withSession(command, (session) => evaluate(session, names, options)),
    );

  const add = command.command('add').configureHelp({ showGlobalOptions: false });
  examples(add, 'errand eval add support-3fa9c2d1e0 --name "refunds a paid order"')
    .description('Turn a run that has ended into a case, with its replies recorded.')
    .argument('<id>', "the run's id")
    .option('--suite <name>', "the suite to add to; by default, the agent's")
    .option('--name <name>', "the case's name; by default, the run's id")
    .option('--stub-reads', 'also keep what it read, as stubs')
    .action((id: string, options: AddOptions) =>
      withSession(add, async (session) => {
        const added = await addCase(await session.project(), await session.client(), id, options);
        if (command.opts().json) return printJson(added);
        print(inline(`Added "${added.case}" to ${session.display(added.file)}.`));
        note(`It expects what the run did, so read it over. Then: ${session.hint('eval', added.suite, '--replay')}`);
      }),
    );
}
