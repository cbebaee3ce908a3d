import type { Command } from 'commander';
import type { RunResult, RunStatus } from '../../core/run.js';
import { examples } from '../options.js';
import { type Session, withSession } from '../session.js';
import { showProgress } from '../show/batch.js';
import { showChoices, showRequest } from '../show/request.js';
import { showCheck, showOutcome, showUsage } from '../show/result.js';
import { inline, paint, print, printJson, quoted } from '../terminal.js';

function showOpen(session: Session, id: string, status: RunStatus): string[] {
  return [
    ...[status.pending.length === 0 && status.detail, status.note].flatMap((line) =>
      line ? [`  ${inline(line)}`] : [],
    ),
    paint('dim', `  ${showUsage(status.usage)}`),
    ...(status.plan ?? []).map(({ text, done }) => `  [${done ? 'x' : ' '}] ${inline(text)}`),
    ...status.pending.flatMap((request) => [showRequest(request), showChoices(session, id, request)]),
  ];
}

function showEnded(session: Session, result: RunResult): string[] {
  const label = result.status === 'completed' ? 'Answer:' : 'Last draft, not accepted:';
  return [
    showOutcome(result, (path) => session.display(path)),
    ...result.checks.map(showCheck),
    ...(result.answer ? [`  ${label}`, quoted(result.answer)] : []),
  ];
}

export function define(command: Command): void {
  examples(command, 'errand status anomalies-1a2b')
    .argument('<id>', 'the run')
    .option('--json', 'print the status as JSON; an ended run has its `result` too')
    .action((id: string, { json }: { json?: boolean }) =>
      withSession(command, async (session) => {
        const client = await session.client();
        if ((await session.turnTo(id)).isBatch) {
          const progress = await client.batches.progress(id);
          return json ? printJson(progress) : print(`Batch ${inline(id)}: ${showProgress(progress)}`);
        }
        const status = await client.status(id);
        if (json) return printJson(status);
        const { result } = status;
        const stalled = !result && status.pending.length === 0 && (await session.isUnattended());
        const lines = [
          paint('bold', inline(`Run ${id}: agent ${status.agent}, ${status.state}, step ${status.step}`)),
          ...(result ? showEnded(session, result) : showOpen(session, id, status)),
          ...status.ignored.map(({ signal, reason }) => paint('yellow', inline(`  ignored ${signal}: ${reason}`))),
          ...(stalled ? [`No worker is up. To go on with the run: ${session.hint('resume', id)}`] : []),
        ];
        print(lines.join('\n'));
      }),
    );
}
