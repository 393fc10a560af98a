import { defineConfig } from 'vitest/config';

// Tests that start a control plane share the machine, so their files run one after another.
const slow = { testTimeout: 300_000, hookTimeout: 180_000, fileParallelism: false };

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts'],
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/e2e/**', 'test/corpus/**', 'test/pods/**'],
          maxWorkers: '100%',
          // These only end a test that hangs, so they are far past what a busy machine needs.
          testTimeout: 900_000,
          hookTimeout: 900_000,
        },
      },
      { test: { name: 'e2e', include: ['test/e2e/**/*.test.ts'], ...slow } },
      // Few of these files start one, and most keep a single core busy.
      {
        test: { name: 'corpus', include: ['test/corpus/**/*.test.ts'], ...slow, fileParallelism: true, maxWorkers: 2 },
      },
      { test: { name: 'pods', include: ['test/pods/**/*.test.ts'], testTimeout: 600_000, hookTimeout: 600_000 } },
    ],
  },
});
