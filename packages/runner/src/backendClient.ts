import { writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type {
  Assignment,
  Heartbeat,
  JobFile,
  JobReport,
  LogBatch,
  StateFacts,
} from '@strata/backstage-plugin-strata-common';

/** How long the backend may stay away before the runner gives up and leaves its files. */
const PATIENCE_MS = 24 * 60 * 60 * 1000;
const MAX_BACKOFF_MS = 2000;
const HEARTBEAT_TIMEOUT_MS = 10_000;

/** A 500 can come from a database that is restarting, but also from data that will never be readable. */
const READ_PATIENCE_MS = 20_000;

/** The backend answered, and asking again would not change the answer. */
export class Refusal extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }

  /** The job has ended without this runner, or the backend does not know it. */
  get isLeaseLost(): boolean {
    return this.status === 409 || this.status === 401;
  }
}

/** The runner's side of the protocol. Calls retry, so that a job outlasts a backend restart. */
export class BackendClient {
  constructor(private readonly url: string, private readonly token: string) {}

  start(runnerId: string): Promise<Assignment> {
    return this.#retry(async () =>
      (await this.#post('/start', { runnerId })).json(),
    );
  }

  /** Does not retry: the next heartbeat does. */
  async heartbeat(): Promise<Heartbeat> {
    const signal = AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS);
    return (
      await this.#request('/heartbeat', { method: 'POST', signal })
    ).json();
  }

  /** A heartbeat that waits for the backend, and rejects if the lease is lost. */
  confirmLease(signal: AbortSignal): Promise<Heartbeat> {
    return this.#retry(() => this.heartbeat(), signal);
  }

  download(
    what: 'bundle' | 'state' | 'plan',
    file: string,
    signal: AbortSignal,
  ): Promise<void> {
    let failingSince: number | undefined;
    return this.#retry(async () => {
      const response = await this.#send(`/${what}`, { signal });
      try {
        const { body } = await this.#check(response);
        await writeFile(file, body ?? '', { mode: 0o600 });
      } catch (error) {
        failingSince ??= Date.now();
        const isBroken = response.ok || response.status === 500;
        if (!isBroken || Date.now() - failingSince < READ_PATIENCE_MS)
          throw error;
        throw new Refusal(
          500,
          `The stored ${what} cannot be read. See the backend's log.`,
        );
      }
    }, signal);
  }

  async upload(kind: JobFile, body: Blob | string): Promise<void> {
    await this.#retry(() =>
      this.#request(`/files/${kind}`, { method: 'PUT', body }),
    );
  }

  async saveState(seq: number, facts: StateFacts, body: string): Promise<void> {
    const query = new URLSearchParams({
      kind: facts.kind,
      serial: String(facts.serial),
    });
    if (facts.resources !== undefined)
      query.set('resources', String(facts.resources));
    await this.#retry(() =>
      this.#request(`/state/${seq}?${query}`, { method: 'PUT', body }),
    );
  }

  async log(batch: LogBatch): Promise<void> {
    await this.#retry(() => this.#post('/log', batch));
  }

  async report(report: JobReport): Promise<void> {
    await this.#retry(() => this.#post('/report', report));
  }

  #post(path: string, body: object): Promise<Response> {
    const headers = { 'content-type': 'application/json' };
    return this.#request(path, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    });
  }

  async #request(path: string, init: RequestInit): Promise<Response> {
    return this.#check(await this.#send(path, init));
  }

  #send(path: string, init: RequestInit): Promise<Response> {
    const headers = { ...init.headers, authorization: `Bearer ${this.token}` };
    return fetch(`${this.url}${path}`, { ...init, headers, redirect: 'error' });
  }

  async #check(response: Response): Promise<Response> {
    if (response.ok) return response;
    const { status } = response;
    const answer = await response.json().catch(() => undefined);
    const message = answer?.error?.message ?? `The backend answered ${status}.`;
    // Backstage answers 404 until the plugin has started.
    const mayPass = status >= 500 || [404, 408, 429].includes(status);
    throw mayPass ? new Error(message) : new Refusal(status, message);
  }

  async #retry<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const giveUpAt = Date.now() + PATIENCE_MS;
    for (let delay = 100; ; delay = Math.min(delay * 2, MAX_BACKOFF_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refusal || Date.now() > giveUpAt) throw error;
        await sleep(delay, undefined, { signal });
      }
    }
  }
}

/** For messages that no longer matter once the job has ended without this runner. */
export function ignoreLostLease(error: unknown): undefined {
  if (error instanceof Refusal && error.isLeaseLost) return undefined;
  throw error;
}
