import { statSync } from 'node:fs';
import type { Command } from 'commander';
import type { RunClient } from '../../core/client.js';
import { ConfigError } from '../../core/errors.js';
import type { RunEvent } from '../../core/trace.js';
import type { Entry } from '../../core/transcript.js';
import { examples, wholeNumber } from '../options.js';
import { type Session, withSession } from '../session.js';
import { indented, showEvent } from '../show/event.js';
import { localTime } from '../show/request.js';
import { inline, note, paint, print, printJson, printJsonLine, quoted } from '../terminal.js';

interface Options {
  step?: number;
  prompt?: boolean;
  full?: boolean;
  json?: boolean;
}

type Source = Pick<RunClient, 'trace' | 'prompt'>;

async function open(session: Session, name: string): Promise<[Source, string]> {
  const file = session.path(name);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    await session.turnToRun(name);
    return [await session.client(), name];
  }
  const { openExport } = await import('../../temporal/export-file.js');
  const packed = await openExport(file);
  return [packed, packed.id];
}

function showEntry(entry: Entry): string[] {
  const who =
    entry.role === 'tool'
      ? `tool ${entry.tool}, call ${entry.callId}`
      : entry.role === 'user'
        ? `user (${entry.kind})`
        : 'assistant';
  const calls = entry.role === 'assistant' ? entry.calls : [];
  return [
    paint('bold', inline(who)),
    ...(entry.text ? [quoted(entry.text)] : []),
    ...calls.map((call) => inline(`  → ${call.name} ${JSON.stringify(call.arguments)}, call ${call.id}`)),
  ];
}

function showPrompt({ model, step, instructions, tools, entries }: Awaited<ReturnType<Source['prompt']>>): string {
  return [
    inline(`What step ${step} sent. The model that answered: ${model}`),
    paint('bold', 'instructions'),
    quoted(instructions),
    ...tools.flatMap(({ name, description, parameters }) => [
      paint('bold', inline(`offered tool ${name}`)),
      quoted(`${description}\n${JSON.stringify(parameters)}`),
    ]),
    ...entries.flatMap(showEntry),
  ].join('\n');
}

/** The events of one step of the top run, with all that its sub-agents did in it. */
function ofStep(events: RunEvent[], id: string, step: number): RunEvent[] {
  let current = 0;
  return events.filter((event) => {
    if (event.runId === id) current = event.step;
    return current === step;
  });
}

function printEvents(events: RunEvent[], id: string, full: boolean): void {
  const depths = new Map([[id, 0]]);
  for (const event of events) {
    const depth = depths.get(event.runId) ?? 0;
    if (event.type === 'child') depths.set(event.childId, depth + 1);

    const lines = showEvent(event, full ? 'full' : 'trace');
    if (lines.length === 0) continue;
    const [first, ...rest] = indented(lines, depth).split('\n');
    const time = localTime(event.at);
    print([`${paint('dim', time)}  ${first}`, ...rest.map((line) => `${' '.repeat(time.length)}  ${line}`)].join('\n'));
  }
}

export function define(command: Command): void {
  examples(
    command,
    'errand trace anomalies-1a2b',
    'errand trace anomalies-1a2b --step 3 --prompt',
    'errand trace anomalies-1a2b.zip',
  )
    .description(
      'Show everything that a run did. It reads the history alone, and an exported file with no server at all.',
    )
    .argument('<id>', 'the run, or a file from `errand export`')
    .option('--step <n>', 'only this step, in full', wholeNumber(0))
    .option('--prompt', 'with --step: exactly what the model was sent')
    .option('--full', 'cut nothing short')
    .option('--json', 'print one event a line')
    .action((name: string, { step, prompt, full, json }: Options) =>
      withSession(command, async (session) => {
        if (prompt && step === undefined) throw new ConfigError('--prompt needs a step: add --step N.');
        const [source, id] = await open(session, name);
        if (prompt && step !== undefined) {
          const sent = await source.prompt(id, step);
          return json ? printJson(sent) : print(showPrompt(sent));
        }
        const all = await source.trace(id);
        const events = step === undefined ? all : ofStep(all, id, step);
        if (all.length === 0) note('Nothing has happened yet: no worker has taken the run.');
        else if (events.length === 0)
          throw new ConfigError(`Run ${id} has no step ${step}; its last is ${all.at(-1)?.step}.`);
        if (json) events.forEach(printJsonLine);
        else printEvents(events, id, full || step !== undefined);
      }),
    );
}
