import { stripVTControlCharacters } from 'node:util';
import type { Command } from 'commander';
import { examine, type Finding } from '../doctor/finding.js';
import { checkProject } from '../doctor/project.js';
import { checkServer, checkWorkers } from '../doctor/server.js';
import { EXIT } from '../exit.js';
import { examples } from '../options.js';
import { type Session, withSession } from '../session.js';
import { inline, paint, print, printJson } from '../terminal.js';

const COLOURS = { ok: 'green', warn: 'yellow', fail: 'red' } as const;

async function checkTemporal(session: Session, id: string | undefined): Promise<Finding[]> {
  const server = await examine('server', () => checkServer(session));
  if (server[0]?.status === 'fail') return server;
  const workers = await examine('workers', () => checkWorkers(session));
  if (id === undefined) return [...server, ...workers];
  await session.turnTo(id);
  const { diagnose } = await import('../doctor/run.js');
  return [...server, ...workers, ...(await examine('run', () => diagnose(session, id)))];
}

function show({ check, status, message, fix }: Finding): string {
  const line = `${paint(COLOURS[status], status.padEnd(4))}  ${check.padEnd(7)}  ${inline(message)}`;
  return fix ? `${line}\n${' '.repeat(15)}→ ${inline(stripVTControlCharacters(fix))}` : line;
}

export function define(command: Command): void {
  examples(command, 'errand doctor', 'errand doctor anomalies-1a2b')
    .description(
      'Check the project, its models, folders, disk and storage, the server and its workers. Given a run or a batch, also say why it is not moving. Each model is asked one tiny question.',
    )
    .argument('[id]', 'a run or a batch')
    .option('--offline', 'ask no model or MCP server')
    .option('--json', 'print the findings as JSON')
    .action((id: string | undefined, { offline = false, json }: { offline?: boolean; json?: boolean }) =>
      withSession(command, async (session) => {
        const findings = (await Promise.all([checkProject(session, offline), checkTemporal(session, id)])).flat();
        const passed = findings.every(({ status }) => status !== 'fail');
        if (json) printJson({ ok: passed, findings });
        else print(findings.map(show).join('\n'));
        return passed ? EXIT.done : EXIT.failed;
      }),
    );
}
