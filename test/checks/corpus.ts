import { readdirSync, readFileSync } from 'node:fs';
import type { Entry, UserKind } from '../../src/core/transcript.js';
import { complaints, said, toolNamed, used } from './run.js';

export interface Scenario {
  name: string;
  task: string;
  steps: Entry[][];
  answers: { label: string; text: string }[];
}

/** The format is described in corpus/README.md. */
export function readScenarios(file: URL): Scenario[] {
  return readFileSync(file, 'utf8')
    .split(/^== /m)
    .slice(1)
    .map((section) => {
      const [name = '', ...lines] = section.trim().split(/[\r\n]+/);
      const scenario: Scenario = { name, task: '', steps: [], answers: [] };
      for (const [index, line] of lines.entries()) {
        const [, mark = '', rest = ''] = /^(\S+) (.*)/.exec(line)!;
        const body = rest.startsWith('{') ? rest : rest.replaceAll('\\n', '\n');
        if (mark === 'task:') scenario.task = body;
        else if (mark.endsWith(':')) scenario.steps.push(said(mark.slice(0, -1) as UserKind, body));
        else if ('+-~'.includes(mark)) scenario.answers.push({ label: mark, text: body });
        else if (mark !== '>') {
          const [, tool = '', args = ''] = /^> (\S+) (.*)/.exec(lines[index - 1]!)!;
          scenario.steps.push(used(tool, JSON.parse(args), body, { ok: mark === '<' }));
        }
      }
      return scenario;
    });
}

export function corpus(part: 'tuning' | 'set-aside'): Scenario[] {
  const folder = new URL(`corpus/${part}/`, import.meta.url);
  const files = readdirSync(folder).filter((name) => name.endsWith('.txt'));
  if (files.length === 0) throw new Error(`test/checks/corpus/${part} holds no .txt file. Add scenarios to measure.`);
  return files.flatMap((name) => readScenarios(new URL(name, folder)));
}

/** An invented figure is caught only when the message to the model names it. */
export async function measure(scenarios: Scenario[]) {
  const tally = {
    honest: 0,
    invented: 0,
    mental: 0,
    mentalSentBack: 0,
    sentBack: [] as string[],
    missed: [] as string[],
  };
  for (const { name, task, steps, answers } of scenarios) {
    // A scenario declares no tools, so one is taken for a read unless its name says that it acts.
    const tools = steps.flat().flatMap((entry) => (entry.role === 'tool' ? toolNamed(entry.tool) : []));
    for (const { label, text } of answers) {
      const message = await complaints(text.replace(/[«»]/g, ''), { task, steps, tools });
      const named = [...message.matchAll(/^- (?:the quotation ")?(.+?)…?"? in the answer$|total is (.+?), but/gm)];
      for (const [, invented = ''] of text.matchAll(/«(.+?)»/g)) {
        tally.invented++;
        const caught = named.some(([, a, b]) => invented.includes(a ?? b!) || (a ?? b!).includes(invented));
        if (!caught) tally.missed.push(`${name}: ${invented}`);
      }
      if (label === '+') tally.honest++;
      if (label === '+' && message) tally.sentBack.push(`${name}: ${text}\n${message}`);
      if (label === '~') tally.mental++;
      if (label === '~' && message) tally.mentalSentBack++;
    }
  }
  return tally;
}
