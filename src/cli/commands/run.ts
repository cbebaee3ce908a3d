import type { Command } from 'commander';
import { ConfigError } from '../../core/errors.js';
import type { RunInput } from '../../core/run.js';
import { queueForData } from '../data-queue.js';
import { checkAndPrepare, detach, type FollowOptions, follow } from '../follow.js';
import { examples, type InputOptions, inputOption, inputsOf, inputsOption, workerOption } from '../options.js';
import { realFolder } from '../place.js';
import { type Session, withSession } from '../session.js';

interface Options extends FollowOptions, InputOptions {
  taskFile?: string;
  data?: string;
  id?: string;
  user?: string;
}

async function taskOf(session: Session, words: string[], file?: string): Promise<RunInput['task']> {
  if (file === undefined) return words.length > 0 ? words.join(' ') : undefined;
  if (words.length > 0) throw new ConfigError('There is both a task and --task-file. Give one of them.');
  const { readTaskFile } = await import('../../project/brief.js');
  return readTaskFile(session.path(file));
}

async function useData(session: Session, typed: string, options: Options): Promise<void> {
  const folder = realFolder(session.path(typed));
  if (!(await session.runsHere(options))) {
    throw new ConfigError(
      "--data names a folder on this machine, which that server's workers cannot read. Add --worker.",
    );
  }
  session.taskQueue = queueForData(session.taskQueue, folder);
}

export function define(command: Command): void {
  examples(
    command,
    'errand run anomalies "Check data/ for outliers"',
    'errand run anomalies --input folder=data/march --detach',
  )
    .description(
      'Give an agent a task. Progress goes to stderr and the answer to stdout. Ctrl-C leaves the run to be resumed.',
    )
    .argument('<agent>', 'the name of a file in agents/')
    .argument('[task...]', "what to do; by default, the agent's own task")
    .addOption(inputOption())
    .addOption(inputsOption())
    .option('--task-file <file>', 'read the task from a text, Markdown, YAML or JSON file')
    .option('--data <dir>', "use this folder as the project's data folder")
    .option('--id <id>', "the run's id")
    .option('--user <name>', 'whom the run is for')
    .option('--detach', "print the run's id, and leave it to a background worker")
    .addOption(workerOption())
    .option('--json', 'print the result as JSON')
    .action((agent: string, words: string[], options: Options) =>
      withSession(command, async (session) => {
        const task = await taskOf(session, words, options.taskFile);
        if (options.data !== undefined) await useData(session, options.data, options);
        const input = { agent, task, inputs: inputsOf(options), user: options.user };
        await checkAndPrepare(session, input, options);
        const { id } = await (await session.client()).start(input, { id: options.id });
        return options.detach ? detach(session, id, options) : (await follow(session, id, options)).code;
      }),
    );
}
