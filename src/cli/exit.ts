import { Console } from 'node:console';
import { CommanderError } from 'commander';
import { ConfigError, RunError } from '../core/errors.js';
import { messageOf } from '../core/text.js';
import { note, safe } from './terminal.js';

export const EXIT = { done: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** Says what went wrong, and gives the exit code for it. */
export function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  const expected = error instanceof ConfigError || error instanceof RunError;
  const stack = !expected && process.env.ERRAND_DEBUG && error instanceof Error ? error.stack : undefined;
  note(`error: ${safe(stack ?? messageOf(error))}`);
  if (error instanceof RunError)
    return error.code === 'closed' || error.code === 'no_worker' ? EXIT.failed : EXIT.usage;
  return expected ? EXIT.usage : EXIT.failed;
}

/** Runs a whole command and ends the process, which a timer or socket in a user's tool would otherwise hold open. */
export async function exitAfter(main: () => Promise<unknown>): Promise<never> {
  // Stdout carries data alone, whatever a user's tool logs.
  globalThis.console = new Console(process.stderr);
  // A reader that has seen enough, such as `head`, or a closed terminal must not break the command.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  await main().catch((error) => {
    process.exitCode = report(error);
  });
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit();
}
