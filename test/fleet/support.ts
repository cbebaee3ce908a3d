import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BatchResult } from '../../src/core/batch.js';

export const csvOf = (count: number) =>
  `task\n${Array.from({ length: count }, (_, at) => `Item ${at + 1}\n`).join('')}`;

export const numberOf = (task: string) => Number(/\d+/.exec(task)?.[0]);

export function linesOf(root: string, { files }: BatchResult): any[] {
  const lines = readFileSync(join(root, files[0]!), 'utf8').trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** Counts how many calls of `work` are open at once. */
export function gauge() {
  const seen = {
    now: 0,
    most: 0,
    async during<Value>(work: () => Promise<Value>) {
      seen.most = Math.max(seen.most, ++seen.now);
      return work().finally(() => seen.now--);
    },
  };
  return seen;
}
