import { distance } from 'fastest-levenshtein';

function plain(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

/** The valid name that `name` most likely stands for, or undefined when none is close. */
export function nearest(name: string, valid: readonly string[]): string | undefined {
  const typed = plain(name.slice(0, 200));
  let best: string | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const candidate of valid) {
    const known = plain(candidate);
    const shorter = Math.min(typed.length, known.length);
    const edits = distance(typed, known);
    const misspelt = edits < shorter && edits <= Math.max(2, shorter / 3);
    const partial = shorter >= 4 && (known.includes(typed) || typed.includes(known));
    if ((misspelt || partial) && edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

/** A sentence to append to a message, with its leading space; empty when no name is close. */
export function didYouMean(name: string, valid: readonly string[]): string {
  const guess = nearest(name, valid);
  return guess === undefined ? '' : ` Did you mean "${guess}"?`;
}
