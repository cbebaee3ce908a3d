// What `run`, `resume`, `fork` and the demo share: staying with a run to its end, or leaving it to a background worker.
import { ConfigError } from '../core/errors.js';
import type { RunInput, RunResult } from '../core/run.js';
import type { RunEvent } from '../core/trace.js';
import { EXIT } from './exit.js';
import type { Session } from './session.js';
import { showOutcome } from './show/result.js';
import { inline, note, paint, print, printJson, safe } from './terminal.js';
import { Watch } from './watch.js';

export interface FollowOptions {
  detach?: boolean;
  worker?: boolean;
  json?: boolean;
}

export async function eventsSoFar(session: Session, id: string): Promise<RunEvent[]> {
  const events: RunEvent[] = [];
  for await (const event of (await session.client()).events(id)) events.push(event);
  return events;
}

/** Has a worker ready, and refuses before anything starts when that worker would have no model. */
export async function prepare(session: Session, agent: string | undefined, options: FollowOptions): Promise<void> {
  if (options.detach && options.worker) {
    throw new ConfigError(
      '--worker polls only while the command runs, so it cannot go with --detach. Start `errand worker`.',
    );
  }
  if (!(await session.runsHere(options))) return;
  // A background worker takes every agent's runs.
  (await session.project()).requireModels(options.detach ? undefined : agent);
  if (!options.detach) await session.work();
}

/** Checks the input against the project, where this command's project is the one that will run it. */
export async function checkAndPrepare(session: Session, input: RunInput, options: FollowOptions): Promise<void> {
  const [here, { checkInput }] = await Promise.all([session.runsHere(options), import('../project/task.js')]);
  if (here) await checkInput(await session.project(), input);
  await prepare(session, input.agent, options);
}

export async function detach(session: Session, id: string, options: FollowOptions): Promise<number> {
  await session.keep('stop');
  if (options.json) printJson({ id });
  else print(inline(id));
  note(`To see where it stands: ${session.hint('status', id)}`);
  return EXIT.done;
}

export function printResult(session: Session, result: RunResult, options: FollowOptions, shown = false): number {
  if (options.json) printJson(result);
  else if (result.status === 'completed' && !shown) print(safe(result.answer));
  note(`\n${showOutcome(result, (path) => session.display(path))}`);
  return result.status === 'completed' ? EXIT.done : EXIT.failed;
}

export async function openWatch(session: Session, id: string, past: RunEvent[] = []): Promise<Watch> {
  const watch = new Watch(session, await session.client(), id);
  await watch.start(past);
  return watch;
}

/** Ctrl-C never ends a run. One that waits for a person or a timer needs the server and a worker to hear of it. */
export async function leave(session: Session, waiting: boolean, ...howToJoin: string[]): Promise<number> {
  note(`\nThe run is saved. To pick it up: ${session.hint(...howToJoin)}`);
  await session.rest();
  if (waiting) await session.keep('stop');
  return EXIT.interrupted;
}

/** Gives the exit code, and the result unless the user left first. */
export async function follow(
  session: Session,
  id: string,
  options: FollowOptions,
  past: RunEvent[] = [],
): Promise<{ code: number; result?: RunResult }> {
  const step = past.at(-1)?.step;
  note(paint('dim', `Run ${inline(id)}${step ? `, from step ${step}` : ''}`));
  const watch = await openWatch(session, id, past);
  let turn = await watch.next();
  while (turn.kind === 'answered') turn = await watch.next();
  watch.close();
  if (turn.kind === 'interrupted') {
    return { code: await leave(session, turn.waiting, 'resume', id, ...(options.worker ? ['--worker'] : [])) };
  }
  return {
    code: printResult(session, turn.result, options, watch.progress.hasShown(turn.result.answer)),
    result: turn.result,
  };
}
