import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    // Many tests spend their time waiting, so two cores have room for more than the default of one.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // Generous, because these guard against hangs; no test asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
