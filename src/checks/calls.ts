// Checks of the calls that a run made: their order, and what they were given.
import { leavesOf } from '../core/grounding/provenance.js';
import type { VerifyInput } from './input.js';
import { callsOf, wholeText } from './written.js';

/** A run that never tried `later` passes. One that tried it too soon cannot be mended. */
export async function orderProblems(first: string[], later: string, input: VerifyInput): Promise<string[]> {
  const succeededAt = new Map<string, number>();
  for await (const { entry } of callsOf(input)) {
    if (entry.tool === later) {
      // The model had not seen the results of the same step.
      const skipped = first.filter((tool) => (succeededAt.get(tool) ?? Infinity) >= entry.step);
      return skipped.map((tool) => `${later} was called before ${tool} had succeeded. Do not call it again.`);
    }
    if (entry.ok && !succeededAt.has(entry.tool)) succeededAt.set(entry.tool, entry.step);
  }
  return [];
}

/** A call that failed counts, since the answer may then say so. A question to the person looks nothing up. */
export async function lookUpProblems(pattern: string, input: VerifyInput): Promise<string[]> {
  const form = new RegExp(pattern, 'gi');
  const matches = (text: string): string[] => text.match(form)?.filter(Boolean) ?? [];
  const keysOf = (text: string): string[] => matches(text).map((match) => match.toLowerCase());
  const open = new Map(matches(input.task).map((text) => [text.toLowerCase(), text]));
  const given = new Set(keysOf(`${input.task}\n${input.instructions}`));
  // Only the latest lookup is held against the run, so that it can mend a guess.
  let guess: string | undefined;
  for await (const entry of input.entries()) {
    if (entry.role === 'assistant') {
      const calls = entry.calls.filter((call) => input.tools.some(({ name }) => name === call.name));
      const lookups = calls.filter(({ name }) => name !== 'ask_user');
      const asked = lookups.flatMap((call) => leavesOf(call.arguments)).flatMap(([, value]) => matches(value));
      for (const text of asked) open.delete(text.toLowerCase());
      if (asked.length > 0 || lookups.length < calls.length) guess = asked.find((one) => !given.has(one.toLowerCase()));
    } else if (entry.role === 'tool' ? entry.ok : entry.kind !== 'notice') {
      // A result that repeats a guess does not vouch for it.
      const text = entry.role === 'tool' ? await wholeText(input, entry) : entry.text;
      if (entry.role === 'tool' && entry.tool === 'ask_user')
        for (const match of matches(text)) if (!given.has(match.toLowerCase())) open.set(match.toLowerCase(), match);
      for (const key of keysOf(text)) if (key !== guess?.toLowerCase()) given.add(key);
    }
  }
  const ask = input.tools.some(({ name }) => name === 'ask_user') ? 'Call ask_user for it' : 'Say that you need it';
  return [
    ...[...open.values()].map((text) => `You have not looked up ${text}. Call a tool with it before you answer.`),
    ...(guess ? [`You guessed ${guess}: no person or tool gave it. ${ask}.`] : []),
  ];
}
