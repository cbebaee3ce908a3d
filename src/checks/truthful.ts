// The checks that need no settings: claimed files exist, totals add up, and claims trace to evidence.
import { setImmediate } from 'node:timers/promises';
import { claimedFiles } from '../core/grounding/file-claims.js';
import { type GroundInput, type Grounding, ground } from '../core/grounding/ground.js';
import type { Json } from '../core/json.js';
import type { CheckResult, Citation } from '../core/run.js';
import { clip, oneLine } from '../core/text.js';
import { codeResult } from './declared.js';
import { blocksOf, jsonBlocks } from './document.js';
import type { VerifyInput } from './input.js';
import { type Written, wholeText } from './written.js';

const MAX_LISTED = 15;
/** With these a verdict stays far inside one payload. */
const MAX_CITATIONS = 400;
const SLICE_MS = 15;

export async function checkTruthful(
  input: VerifyInput,
  written: Written,
  output?: Json,
): Promise<{ checks: CheckResult[]; citations: Citation[]; ungrounded: number }> {
  const checks: CheckResult[] = [];
  const claimed = claimedFiles(input.answer);
  const missing = await written.missing(claimed);
  // Naming a file that exists elsewhere proves nothing about the work, so only a written one counts as examined.
  if (missing.length > 0 || (claimed.length > 0 && written.outputs.length + written.authored.size > 0)) {
    const problem = (name: string): string =>
      `The answer says that ${name} was written, but it was not. Write it with a tool now, or say that you did not.`;
    checks.push(codeResult('claimed files', missing.map(problem)));
  }

  const blocks = output === undefined ? await blocksOf('', input.answer) : jsonBlocks(output);
  const documents: GroundInput['documents'] = [{ where: 'answer', blocks }];
  for (const name of written.reports()) {
    const text = await (await written.file(name))?.text();
    if (text) documents.push({ where: name, blocks: await blocksOf(name, text) });
  }
  let sliceEnd = performance.now() + SLICE_MS;
  const grounding = await ground({
    documents,
    given: [input.task, JSON.stringify(input.inputs), input.instructions],
    grounding: input.grounding,
    entries: () => input.entries(),
    wholeText: (entry) => wholeText(input, entry),
    async pause() {
      if (performance.now() < sliceEnd) return;
      await setImmediate();
      input.signal.throwIfAborted();
      sliceEnd = performance.now() + SLICE_MS;
    },
  });

  const { totals, untraced, citations } = grounding;
  if (totals.length > 0) {
    const problems = totals
      .filter((total) => !total.addsUp)
      .map(
        ({ text, where, parts, sum }) =>
          `In ${label(where)} the total is ${text}, but ${clip(parts, 300)} adds up to ${sum}. Correct the total or its parts.`,
      );
    checks.push(codeResult('totals', problems));
  }
  if (untraced.length + citations.length > 0) checks.push(codeResult('grounding', groundingProblems(grounding, input)));
  return {
    checks,
    citations: citations.slice(0, MAX_CITATIONS).map((each) => ({ ...each, claim: oneLine(each.claim, 60) })),
    ungrounded: untraced.length,
  };
}

function label(where: string): string {
  return where === 'answer' ? 'the answer' : where;
}

function groundingProblems({ untraced, operands }: Grounding, { tools }: VerifyInput): string[] {
  if (untraced.length === 0) return [];
  const listed = untraced.slice(0, MAX_LISTED).map(({ kind, text, where }) => {
    return `- ${kind === 'quotation' ? `the quotation "${oneLine(text, 80)}"` : oneLine(text, 80)} in ${label(where)}`;
  });
  const has = (kind: string): boolean => untraced.some((claim) => claim.kind === kind);
  return [
    'No tool result, task or message from a person gives these:',
    ...listed,
    untraced.length > MAX_LISTED && `- and ${untraced.length - MAX_LISTED} more`,
    'For each one, copy the right value from a tool result, or remove it.',
    has('figure') && 'If you worked a figure out yourself, compute it with calculate from numbers that tools gave you.',
    has('figure') &&
      operands.length > 0 &&
      `A calculation did not count, because nothing gave you ${operands.slice(0, 5).join(', ')}.`,
    has('identifier') && tools.some(({ name }) => name === 'ask_user') && 'If only the person knows it, call ask_user.',
    has('quotation') && 'Quote word for word in the original language, or drop the quotation marks.',
    untraced.some(({ where }) => where !== 'answer') && 'To correct a file, write it again.',
  ].filter((line) => typeof line === 'string');
}
