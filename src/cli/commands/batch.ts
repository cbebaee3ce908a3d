import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, InvalidArgumentError } from 'commander';
import type { BatchInput } from '../../core/batch.js';
import { ConfigError } from '../../core/errors.js';
import { canonicalJson } from '../../core/json.js';
import type { Batches } from '../../temporal/batches.js';
import { followBatch } from '../batch/follow.js';
import { changedSince, handOver, sourceOf } from '../batch/source.js';
import { EXIT } from '../exit.js';
import { type FollowOptions, prepare } from '../follow.js';
import { examples, keyValue, wholeNumber, workerOption } from '../options.js';
import { type Session, withSession } from '../session.js';
import { inline, note, paint, print, printJson } from '../terminal.js';

interface Options extends FollowOptions {
  task?: string;
  input?: Record<string, string>;
  user?: string;
  concurrency?: number;
  maxCost?: number;
  id?: string;
  retryFailed?: boolean;
  repeatWrites?: boolean;
  again?: boolean;
}

function dollars(text: string): number {
  if (/^\$?\d*\.?\d+$/.test(text) && Number(text.replace('$', '')) > 0) return Number(text.replace('$', ''));
  throw new InvalidArgumentError('Expected US dollars above zero, such as 2.50.');
}

/** The same command names the same batch, so that typing it again after a crash repeats nothing. */
function idOf({ agent = '', file, files, task, inputs, user }: BatchInput, taskQueue: string): string {
  const digest = createHash('sha256').update(canonicalJson({ taskQueue, agent, file, files, task, inputs, user }));
  return `${agent.slice(0, 24)}-batch-${digest.digest('hex').slice(0, 8)}`;
}

/** Stays until the items are read, so that a bad list is refused here. */
async function detach(session: Session, batches: Batches, id: string, options: Options): Promise<number> {
  await session.keep({ run: id });
  let progress = await batches.progress(id).catch(() => undefined);
  while (progress?.status === 'preparing') progress = await sleep(200).then(() => batches.progress(id));
  if (progress?.reason === 'invalid_input') throw new ConfigError(progress.message);
  for (const text of progress?.notes ?? []) note(paint('yellow', inline(text)));
  if (options.json) printJson({ id });
  else print(inline(id));
  note(`To follow it: ${session.hint('batch', id)}`);
  return EXIT.done;
}

async function runBatch(session: Session, name: string, typed: string[], options: Options): Promise<number> {
  const { task, input: inputs, user, concurrency, maxCost: maxCostUsd, retryFailed, repeatWrites } = options;
  if (repeatWrites && !retryFailed) throw new ConfigError('--repeat-writes goes only with --retry-failed.');
  const settings = { task, inputs, user, concurrency, maxCostUsd };
  const given = typed.length > 0 ? { agent: name, ...sourceOf(session, typed), ...settings } : undefined;
  const id = options.id ?? (given ? idOf(given, session.taskQueue) : name);
  const { batches } = await session.client();
  const found = await batches.find(id);
  if (!found && !given && !retryFailed) {
    throw new ConfigError(`There is no batch "${id}". To start one, name an agent and a file: errand batch AGENT FILE`);
  }

  // The batch may have ended while its user was away, who now only wants to go on with it.
  if (given && found?.closedAt && !retryFailed && !options.again) {
    const { total, reason } = await batches.result(id);
    const begun = total > 0 || reason === 'cancelled' || reason === 'terminated';
    if (begun && !(await changedSince(session, given, found.closedAt))) {
      note(
        `Batch ${inline(id)} has already run this list, so nothing was started. To run all of it anew, add --again.`,
      );
      return followBatch(session, id, options);
    }
  }

  const input = found?.open ? undefined : retryFailed ? { ...settings, retry: id, repeatWrites } : given;
  if (input || found?.open) await prepare(session, given?.agent, options);
  if (input) {
    await batches.start((await session.runsHere(options)) ? await handOver(session, input) : input, { id });
  }
  const joined = found?.open && (given || retryFailed || Object.values(settings).some(Boolean));
  const remark = joined ? ' is still open, and goes on with the items and settings that it began with' : '';
  note(paint('dim', `Batch ${inline(id)}${remark}`));
  return options.detach ? detach(session, batches, id, options) : followBatch(session, id, options);
}

export function define(command: Command): void {
  examples(
    command,
    'errand batch classify data/tickets.csv --max-cost 5',
    'errand batch summarise "data/letters/*.pdf" --task "Summarise {{file}}"',
    'errand batch classify-batch-1a2b3c4d --retry-failed',
  )
    .description(
      "Run an agent once for each item of a list. A row's fields are its run's inputs, and a `task` field is its task. After Ctrl-C or a crash, the same command goes on where it was.",
    )
    .argument('<agent>', "the name of a file in agents/; or a batch's id, to follow or retry that batch")
    .argument('[file...]', 'a CSV, XLSX or JSON Lines file; or a quoted glob, whose files are each the input `file`')
    .option('--task <text>', 'the task of items that have none; {{name}} is a field')
    .option('--input <key=value>', 'an input for every item; may be repeated', keyValue)
    .option('--concurrency <n>', 'the most items at once (default: 20)', wholeNumber(1, 500))
    .option('--max-cost <usd>', 'start no more items once this much is spent', dollars)
    .option('--retry-failed', 'run again the items that did not complete, but for those that changed something')
    .option('--repeat-writes', 'with --retry-failed, run those too')
    .option('--again', 'run the whole list anew, though its batch has ended')
    .option('--id <id>', "the batch's id")
    .option('--user <name>', 'whom the runs are for')
    .option('--detach', "print the batch's id, and leave it to a background worker")
    .addOption(workerOption())
    .option('--json', 'print the outcome as JSON')
    .action((name: string, typed: string[], options: Options) =>
      withSession(command, (session) => runBatch(session, name, typed, options)),
    );
}
