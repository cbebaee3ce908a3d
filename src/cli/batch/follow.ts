// Stays with a batch to its end: a progress bar, its items' requests to people, and the outcome.
import { setTimeout as sleep } from 'node:timers/promises';
import type { BatchResult } from '../../core/batch.js';
import { EXIT } from '../exit.js';
import { type FollowOptions, leave } from '../follow.js';
import type { Session } from '../session.js';
import { showProgress } from '../show/batch.js';
import { showChoices, showRequest } from '../show/request.js';
import { counted, dollars } from '../show/result.js';
import { inline, note, paint, print, printJson, safe } from '../terminal.js';

const REFRESH_MS = 500;
/** In a log, a line now and then takes the place of the bar. */
const LOG_EVERY_MS = 5000;
const REQUESTS_EVERY_MS = 2000;

/** The last line of stderr, which other lines go above. */
class Bar {
  private text = '';
  private loggedAt = 0;

  show(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(`\r${text.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
    else if (text !== this.text && Date.now() - this.loggedAt > LOG_EVERY_MS) {
      note(text);
      [this.text, this.loggedAt] = [text, Date.now()];
    }
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  }
}

export async function followBatch(session: Session, id: string, options: FollowOptions): Promise<number> {
  const client = await session.client();
  const { batches } = client;
  const bar = new Bar();
  const said = new Set<string>();
  const sayOnce = (key: string, text: string): void => {
    if (said.has(key)) return;
    said.add(key);
    bar.clear();
    note(text);
  };
  let over = false;
  let [lookedAt, seen, waiting] = [0, [] as string[], false];
  const look = async (): Promise<void> => {
    const progress = await batches.progress(id).catch(() => undefined);
    if (over) return;
    if (!progress) sayOnce('worker', `No worker answers. Start one: ${session.hint('worker')}`);
    else if (Date.now() - lookedAt > REQUESTS_EVERY_MS) {
      const lingering = progress.oldest.filter((runId) => seen.includes(runId));
      [lookedAt, seen, waiting] = [Date.now(), progress.oldest, false];
      for (const runId of lingering) {
        for (const request of (await client.status(runId).catch(() => undefined))?.pending ?? []) {
          sayOnce(request.id, `${showRequest(request)}\n${showChoices(session, runId, request)}`);
          waiting = true;
        }
      }
    }
    for (const text of progress?.notes ?? []) sayOnce(text, paint('yellow', inline(text)));
    if (progress && !over) bar.show(showProgress(progress));
    await sleep(REFRESH_MS);
  };

  const ending = Promise.race([batches.result(id), session.interruption.wait()]).finally(() => {
    over = true;
  });
  void (async (): Promise<void> => {
    while (!over) await look();
  })();
  const result = await ending;
  bar.clear();
  if (!result) return leave(session, waiting, 'batch', id, ...(options.worker ? ['--worker'] : []));
  for (const text of result.notes) sayOnce(text, paint('yellow', inline(text)));
  return printBatch(session, id, result, options);
}

async function printBatch(session: Session, id: string, result: BatchResult, { json }: FollowOptions): Promise<number> {
  const { status, reason, message, total, done, failed, held, costUsd, files } = result;
  if (json) printJson({ id, ...result });
  if (reason === 'invalid_input') {
    note(`error: ${safe(message ?? '')}`);
    return EXIT.usage;
  }
  const here = await fetchFiles(session, files);
  if (!json) for (const file of files) print(inline(here ? session.display(file) : file));
  const left = total - done - failed;
  const facts = [failed && `${failed} failed`, left && `${left} not run`, costUsd && dollars(costUsd)];
  const passed = status === 'completed' && failed === 0;
  const counts = [`${done} of ${counted(total, 'item')} completed`, ...facts].filter(Boolean).join(', ');
  note(paint(passed ? 'green' : 'red', inline(`${counts}. ${message ?? ''}`.trim())));
  if (files.length > 0 && !here) note('The results are on the worker that wrote them.');
  if (reason !== 'tool_error' && total - done > held)
    note(`To run the others again: ${session.hint('batch', id, '--retry-failed')}`);
  if (held > 0) {
    note(
      `${counted(held, 'failed item')} had changed something, or may have, and did not run again; the results say what.`,
    );
    note(`To repeat that too: ${session.hint('batch', id, '--retry-failed', '--repeat-writes')}`);
  }
  return passed ? EXIT.done : EXIT.failed;
}

/** Whether the results are on this machine, after fetching them from a shared store. */
async function fetchFiles(session: Session, [first]: string[]): Promise<boolean> {
  const key = first?.split('/')[1];
  if (key === undefined) return false;
  try {
    const output = (await session.project()).storage.output(key);
    await output.pull();
    return (await output.list()).length > 0;
  } catch {
    return false;
  }
}
