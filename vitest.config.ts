import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/live/**'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // The tests mostly wait on timers and other processes, so more files than cores run at once.
    maxWorkers: 3,
  },
});
