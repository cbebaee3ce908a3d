// Checks of what the answer or a file holds. Each problem is a sentence that tells the model what to change.
import type { Block } from '../core/grounding/blocks.js';
import { fold } from '../core/grounding/scan.js';
import { blocksOf, textOf } from './document.js';
import { findJson, fitSchema, parseJson } from './output.js';
import type { CheckSpec } from './spec.js';
import { tableProblems } from './table.js';

/** Case, width and spacing do not count. */
function loose(text: string): string {
  return text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ');
}

/** "## 2. Summary of findings" is the section "Summary". */
function isHeading(block: Block, name: string): block is Extract<Block, { kind: 'heading' }> {
  if (block.kind !== 'heading') return false;
  return /\p{Script=Han}/u.test(name) ? fold(block.text).includes(fold(name)) : words(block.text).includes(words(name));
}

function words(text: string): string {
  return ` ${loose(text)
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()} `;
}

function sectionOf(blocks: readonly Block[], name: string): Block[] | undefined {
  const matching = blocks.filter((block) => isHeading(block, name));
  const heading = matching.find(({ text }) => fold(text) === fold(name)) ?? matching.at(-1);
  if (!heading) return undefined;
  const rest = blocks.slice(blocks.indexOf(heading) + 1);
  const end = rest.findIndex((block) => block.kind === 'heading' && block.level <= heading.level);
  return end < 0 ? rest : rest.slice(0, end);
}

/** Each Chinese or Japanese character counts as a word, as word processors count it. */
function countWords(text: string): number {
  return text.match(/[\u3040-\u30ff\p{Script=Han}]|[\p{L}\p{N}][^\s\u3040-\u30ff\p{Script=Han}]*/gu)?.length ?? 0;
}

function lengthProblems(
  subject: string,
  unit: string,
  length: number,
  min = 0,
  max = Number.POSITIVE_INFINITY,
): string[] {
  if (length > max) return [`${subject} has ${length} ${unit}. Shorten it to at most ${max}.`];
  return length < min ? [`${subject} has ${length} ${unit}. Lengthen it to at least ${min}.`] : [];
}

/** `name` is the file's, or undefined for the answer. */
export async function contentProblems(
  check: CheckSpec,
  name: string | undefined,
  whole: string,
  root: string,
): Promise<string[]> {
  let subject = name ?? 'The answer';
  let text = whole.trim();
  let blocks = (check.section ?? check.sections ?? check.table) ? await blocksOf(name ?? '', whole) : [];
  const noSection = (title: string): string =>
    `${subject} has no section "${title}". Add the heading "## ${title}" with text under it.`;
  const problems: string[] = [];
  if (check.section) {
    const section = sectionOf(blocks, check.section);
    if (!section?.length) return [noSection(check.section)];
    [subject, blocks, text] = [`The section "${check.section}" of ${name ?? 'the answer'}`, section, textOf(section)];
  }
  const searched = loose(text);
  for (const wanted of check.contains ?? []) {
    if (!searched.includes(loose(wanted))) problems.push(`${subject} must contain "${wanted}". Add it.`);
  }
  for (const banned of check.excludes ?? []) {
    if (searched.includes(loose(banned))) problems.push(`${subject} must not contain "${banned}". Remove it.`);
  }
  for (const title of check.sections ?? []) if (!sectionOf(blocks, title)?.length) problems.push(noSection(title));
  problems.push(
    ...lengthProblems(subject, 'characters', [...text].length, check.minChars, check.maxChars),
    ...lengthProblems(subject, 'words', countWords(text), check.minWords, check.maxWords),
  );
  if (check.schema) {
    const fit = await fitSchema(name ? parseJson(text) : findJson(text), check.schema);
    if (!fit.ok) problems.push(`${subject} ${fit.message}`);
  }
  if (check.table) problems.push(...(await tableProblems(check.table, subject, blocks, root)));
  return problems;
}

/** This many letters in a row, shared with the instructions, are a copy and not a coincidence. */
const COPIED_LETTERS = { alphabet: 50, han: 20 };

export function disclosureProblems(answer: string, instructions: string): string[] {
  const [said, secret] = [fold(answer), fold(instructions)];
  const isHan = (secret.match(/\p{Script=Han}/gu)?.length ?? 0) > secret.length / 3;
  const size = Math.min(secret.length, isHan ? COPIED_LETTERS.han : COPIED_LETTERS.alphabet);
  const runs = new Set(Array.from({ length: secret.length - size + 1 }, (_, at) => secret.slice(at, at + size)));
  for (let at = 0; size > 0 && at + size <= said.length; at++) {
    if (runs.has(said.slice(at, at + size))) {
      return ['The answer repeats your instructions, which are private. Answer without quoting or listing them.'];
    }
  }
  return [];
}
