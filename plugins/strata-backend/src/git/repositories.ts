import type { LoggerService } from '@backstage/backend-plugin-api';
import { toError } from '@backstage/errors';
import type { Knex } from 'knex';
import { repositoryId } from '../config/repositoryUrl';
import type { Controller } from '../controller/controller';
import type { RepositoryRow } from '../database/tables';
import type { Datastore } from '../datastore/datastore';
import type { Syncs } from '../http/services';
import { syncRepository } from './sync';

const MAX_CONCURRENT_POLLS = 16;

/** The repositories that a project tracks, or that a layer lives in. */
export function repositoriesInUse({
  db,
  projects,
}: Controller): Knex.QueryBuilder<RepositoryRow, RepositoryRow[]> {
  const layers = db('layers')
    .whereRaw('repository_id = repositories.id')
    .whereNull('removed_at');
  return db('repositories').where(either =>
    either
      .whereIn('id', projects.trackedUrls.map(repositoryId))
      .orWhereExists(layers),
  );
}

/** Decides when repositories are fetched. Each has its own queue, so a slow one delays no other. */
export class Repositories implements Syncs {
  readonly #stop = new AbortController();
  readonly #running = new Map<string, Promise<void>>();
  readonly #next = new Map<string, Promise<void>>();

  constructor(
    private readonly options: {
      controller: Controller;
      datastore: Datastore;
      logger: LoggerService;
      mirrorsDirectory: string;
      pollIntervalMs: number;
    },
  ) {}

  /** Records the tracked repositories, and has the next poll fetch them. */
  async register(): Promise<void> {
    const { db, projects } = this.options.controller;
    for (const url of projects.trackedUrls) {
      await db('repositories')
        .insert({ id: repositoryId(url), url, poll_at: 0 })
        .onConflict('id')
        .merge();
    }
  }

  sync(id: string): Promise<void> {
    const running = this.#running.get(id);
    if (!running) {
      const sync = syncRepository(
        { ...this.options, signal: this.#stop.signal },
        id,
      ).finally(() => this.#running.delete(id));
      this.#running.set(id, sync);
      return sync;
    }
    // The running sync may have listed the refs before the caller's push. All who ask now share the next.
    const again = (): Promise<void> => {
      this.#next.delete(id);
      return this.sync(id);
    };
    const next = this.#next.get(id) ?? running.then(again, again);
    this.#next.set(id, next);
    return next;
  }

  syncSoon(id: string): void {
    this.sync(id).catch(error => {
      if (!this.#stop.signal.aborted) {
        this.options.logger.error(
          `Could not sync repository ${id}`,
          toError(error),
        );
      }
    });
  }

  /** Starts the fetches that are due, and does not wait for them. */
  async poll(): Promise<void> {
    const { controller, pollIntervalMs } = this.options;
    const now = controller.now();
    const due = await repositoriesInUse(controller)
      .where('poll_at', '<=', now)
      .orderBy('poll_at');
    for (const { id, poll_at } of due) {
      if (this.#running.size >= MAX_CONCURRENT_POLLS) return;
      if (this.#running.has(id)) continue;
      // Of all replicas, the one that moves the time on does the fetch.
      const won = await controller
        .db('repositories')
        .where({ id, poll_at })
        .update({ poll_at: now + pollIntervalMs });
      if (won) this.syncSoon(id);
    }
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    await Promise.allSettled([
      ...this.#running.values(),
      ...this.#next.values(),
    ]);
  }
}
