import type { LaunchOptions } from '@playwright/test';

/** The scripts set STRATA_CHROMIUM if they find one. Without it, Playwright uses its own. */
export const browserOptions: LaunchOptions = {
  executablePath: process.env.STRATA_CHROMIUM || undefined,
  args: [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-quic',
  ],
};
