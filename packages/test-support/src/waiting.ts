import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import type {
  Run,
  RunStatus,
  StrataClient,
} from '@strata/backstage-plugin-strata-common';

const PATIENCE_MS = 60_000;

/** Reads until the value passes the test. A failure shows the last value or error. */
export async function until<T>(
  read: () => T | Promise<T>,
  test: (value: T) => unknown = Boolean,
  { intervalMs = 100, patienceMs = PATIENCE_MS } = {},
): Promise<T> {
  let last: unknown;
  for (
    const giveUpAt = Date.now() + patienceMs;
    Date.now() < giveUpAt;
    await sleep(intervalMs)
  ) {
    try {
      const value = await read();
      if (test(value)) return value;
      last = value;
    } catch (error) {
      last = error;
    }
  }
  throw new Error(
    `Gave up waiting for ${test}. Last seen: ${inspect(last, { depth: 4 })}`,
  );
}

/** Waits for a run to reach a status, and fails at once if it ends in another. */
export async function runReaches(
  client: StrataClient,
  { id }: { id: string },
  status: RunStatus,
  options?: { intervalMs?: number; patienceMs?: number },
): Promise<Run> {
  const run = await until(
    () => client.getRun(id),
    found => found.status === status || found.endedAt,
    options,
  );
  if (run.status === status) return run;
  const { lines } = await client.getLog(id);
  throw new Error(
    `Expected ${status}, but the run is ${run.status}: ${
      run.reason
    }\n${lines.join('\n')}`,
  );
}
