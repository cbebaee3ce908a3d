import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    root: fileURLToPath(new URL('../..', import.meta.url)),
    include: ['test/live/**/*.test.ts'],
    // Each run has its own limits, and a local model on a CPU can use all of them.
    testTimeout: 0,
    fileParallelism: false,
    reporters: 'verbose',
  },
});
