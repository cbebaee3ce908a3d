import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { ConfigError, RunError } from '../../core/errors.js';
import type { RunEvent } from '../../core/trace.js';
import { EXIT } from '../exit.js';
import { checkAndPrepare, eventsSoFar, leave, openWatch } from '../follow.js';
import { accountName, examples, keyValue, workerOption } from '../options.js';
import { type Session, withSession } from '../session.js';
import { showOutcome } from '../show/result.js';
import { inline, isInteractive, note, paint, print, quoted, safe } from '../terminal.js';

interface Options {
  id?: string;
  user?: string;
  input?: Record<string, string>;
  worker?: boolean;
}

const END = '/end';
const RECAP_MESSAGES = 10;

/** The person's messages: from a prompt at a terminal, and otherwise a line each from stdin. */
async function* messages(session: Session): AsyncGenerator<string, undefined> {
  const signal = session.interruption.signal;
  if (!isInteractive()) {
    for await (const line of createInterface({ input: process.stdin, signal })) if (line.trim()) yield line.trim();
    return;
  }
  const { askText } = await import('../prompts.js');
  for (let typed = await askText('You', signal); typed !== undefined; typed = await askText('You', signal)) {
    yield typed.trim();
  }
}

/** The events of the chat with this id; undefined when there is none yet. */
async function history(session: Session, id: string, agent: string): Promise<RunEvent[] | undefined> {
  const run = await session.turnToRun(id).catch((error) => {
    if (!(error instanceof RunError && error.code === 'not_found')) throw error;
  });
  if (!run) return undefined;
  if (!run.open) throw new RunError('closed', `Chat ${id} has ended. Start another under a new --id.`);
  const past = await eventsSoFar(session, id);
  const started = past.find((event) => event.type === 'started');
  if (started && (!started.chat || started.agent !== agent)) {
    throw new ConfigError(
      `Run ${id} is ${started.chat ? 'a chat with' : 'a task for'} ${started.agent}, not a chat with ${agent}.`,
    );
  }
  return past;
}

function recap(past: RunEvent[], agent: string): void {
  const spoken = past.flatMap((event) => {
    if (event.type === 'started') return [['You', event.task]];
    if (event.type === 'said') return [[event.by ?? 'You', event.text]];
    return event.type === 'answer' ? [[agent, event.text]] : [];
  });
  for (const [who = '', text = ''] of spoken.slice(-RECAP_MESSAGES))
    note(`${paint('bold', inline(who))}\n${quoted(text)}`);
}

async function chat(session: Session, agent: string, options: Options): Promise<number> {
  const past = options.id === undefined ? undefined : await history(session, options.id, agent);
  const input = { agent, task: 'Hello', inputs: options.input, user: options.user, chat: true };
  await checkAndPrepare(session, input, options);
  const client = await session.client();
  const typed = messages(session);
  note(paint('dim', `${END} ends the chat. Ctrl-C leaves it, to be joined again.`));

  let id = options.id ?? '';
  if (past) recap(past, agent);
  else {
    const { value: task } = await typed.next();
    if (task === undefined || task === END) return EXIT.done;
    ({ id } = await client.start({ ...input, task }, { id: options.id }));
  }
  const howToJoin = ['chat', agent, '--id', id, ...(options.worker ? ['--worker'] : [])];
  const watch = await openWatch(session, id, past);
  let ourTurn = past?.findLast(({ type }) => type === 'answer' || type === 'said')?.type === 'answer';
  try {
    for (; ; ourTurn = true) {
      if (ourTurn) {
        const { value: text } = await watch.progress.hold(() => typed.next());
        if (text === undefined) {
          note(`To join again: ${session.hint(...howToJoin)}`);
          return EXIT.done;
        }
        await (text === END ? client.end(id) : watch.say(text, options.user ?? accountName()));
      }
      const turn = await watch.next();
      if (turn.kind === 'interrupted') return await leave(session, turn.waiting, ...howToJoin);
      if (turn.kind === 'ended') {
        note(showOutcome(turn.result, (path) => session.display(path)));
        return turn.result.status === 'completed' ? EXIT.done : EXIT.failed;
      }
      if (!watch.progress.hasShown(turn.text)) print(safe(turn.text));
    }
  } finally {
    watch.close();
  }
}

export function define(command: Command): void {
  examples(command, 'errand chat assistant', 'errand chat assistant --id trip-planning')
    .argument('<agent>', 'the name of a file in agents/')
    .option('--id <id>', 'the chat to join, or the id for a new one')
    .option('--user <name>', 'whom the chat is with')
    .option('--input <key=value>', "one of the run's inputs; may be repeated", keyValue)
    .addOption(workerOption())
    .action((agent: string, options: Options) => withSession(command, (session) => chat(session, agent, options)));
}
