import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal, type BackendClient } from './backendClient';

const HEARTBEAT_INTERVAL_MS = 1000;

/** Why a job stops early. It is the reason of the job's abort signal. */
export class Stop extends Error {}

/**
 * Keeps the lease for as long as the process lives, and stops the job when the
 * backend says so. An unreachable backend stops nothing: it may be restarting.
 */
export async function keepLease(
  backend: BackendClient,
  stop: AbortController,
): Promise<void> {
  for (;;) {
    await sleep(HEARTBEAT_INTERVAL_MS, undefined, { ref: false });
    try {
      if ((await backend.heartbeat()).stop)
        stop.abort(new Stop('It was asked to stop.'));
    } catch (error) {
      if (error instanceof Refusal && error.isLeaseLost) {
        stop.abort(new Stop('The runner lost its lease.'));
        return;
      }
    }
  }
}
