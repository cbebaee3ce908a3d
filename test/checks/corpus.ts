import { readFileSync } from 'node:fs';
import type { Entry, UserKind } from '../../src/core/transcript.js';
import { complaints, said, used } from './run.js';

export interface Scenario {
  name: string;
  task: string;
  steps: Entry[][];
  answers: { label: string; text: string }[];
}

/** The format is described in fixtures/README.md. */
export function readScenarios(file: string): Scenario[] {
  const text = readFileSync(new URL(`fixtures/${file}`, import.meta.url), 'utf8');
  return text
    .split(/^== /m)
    .slice(1)
    .map((section) => {
      const [name = '', ...lines] = section.trim().split(/\r?\n/);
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

export function corpus(part: 'tuning' | 'set aside'): Scenario[] {
  const tuning = ['corpus-en.txt', 'corpus-zh.txt', 'corpus-mixed.txt', 'corpus-jobs.txt', 'corpus-more.txt'];
  return (part === 'tuning' ? tuning : ['set-aside.txt']).flatMap(readScenarios);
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
    for (const { label, text } of answers) {
      const message = await complaints(text.replace(/[«»]/g, ''), { task, steps });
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
