import { expect, test } from 'vitest';
import { offThread } from '../../src/tools/off-thread.js';

const module = new URL(
  `data:text/javascript,${encodeURIComponent('export const spin = () => { for (;;); }; export const add = (a, b) => a + b;')}`,
);

test('aborting ends a thread in a tight loop, and later work goes on', async () => {
  await expect(offThread(module, 'spin', [], AbortSignal.timeout(200))).rejects.toMatchObject({ name: 'TimeoutError' });
  expect(await offThread<(a: number, b: number) => number>(module, 'add', [1, 2])).toBe(3);
});
