import { defineConfig } from '@playwright/test';
import { browserOptions } from './src/browser';

export default defineConfig({
  testDir: 'src',
  testMatch: '**/*.spec.ts',
  forbidOnly: true,
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  reporter: 'list',
  use: {
    launchOptions: browserOptions,
    screenshot: 'only-on-failure',
    actionTimeout: 30_000,
  },
});
