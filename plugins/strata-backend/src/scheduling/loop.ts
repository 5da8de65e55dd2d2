import type { LoggerService } from '@backstage/backend-plugin-api';
import { toError } from '@backstage/errors';

export interface Loop {
  /** Runs the work now or, if it is running, once more after that. */
  wake(): void;
  stop(): Promise<void>;
}

/**
 * Runs work when woken, and at an interval as a safety net. Backstage's
 * scheduler drops a trigger that arrives while its task runs; this does not.
 */
export function startLoop(options: {
  name: string;
  intervalMs: number;
  logger: LoggerService;
  work: () => Promise<unknown>;
}): Loop {
  let stopped = false;
  let woken = false;
  let running: Promise<void> | undefined;

  async function run(): Promise<void> {
    await new Promise(setImmediate);
    while (woken && !stopped) {
      woken = false;
      try {
        await options.work();
      } catch (error) {
        options.logger.error(
          `Could not ${options.name}; trying again shortly`,
          toError(error),
        );
        break;
      }
    }
    running = undefined;
  }
  function wake(): void {
    woken = true;
    running ??= run();
  }

  const timer = setInterval(wake, options.intervalMs);
  wake();
  return {
    wake,
    async stop(): Promise<void> {
      stopped = true;
      clearInterval(timer);
      await running;
    },
  };
}
