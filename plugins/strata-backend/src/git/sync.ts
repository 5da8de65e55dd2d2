import { join } from 'node:path';
import type { Knex } from 'knex';
import { chunk } from 'lodash';
import type { Admission } from '../config/projects';
import type { Controller } from '../controller/controller';
import { BATCH_SIZE } from '../database/connect';
import type { RepositoryRow } from '../database/tables';
import type { Datastore } from '../datastore/datastore';
import { declareManifest } from '../layers/declare';
import { storeBundle } from './bundles';
import { GitError } from './command';
import { Mirror } from './mirror';
import { readManifest, type ManifestReading } from './readManifest';
import { resolveRef, type RemoteRefs } from './refs';
import { findMoves, TARGET_COLUMNS } from './targets';

export interface SyncServices {
  controller: Controller;
  datastore: Datastore;
  mirrorsDirectory: string;
  signal: AbortSignal;
}

/** A change to one of these changes how every layer of the repository stands. */
const SHARED_COLUMNS = [
  'fetch_problem',
  'manifest_problem',
  'default_ref',
] as const;

/** One fetch of one repository, and what follows from it. */
class Sync {
  readonly #db: Knex;
  readonly #mirror: Mirror;

  constructor(
    private readonly services: SyncServices,
    /** `syncs_begun` is this sync's number. */
    private readonly repository: RepositoryRow,
    private readonly admission: Admission,
  ) {
    this.#db = services.controller.db;
    this.#mirror = new Mirror(
      join(services.mirrorsDirectory, repository.id),
      repository.url,
      services.signal,
    );
  }

  async run(): Promise<void> {
    try {
      const refs = await this.#mirror.listRefs();
      const isManifestGood =
        this.admission.tracked && (await this.#takeManifest(refs));
      await this.#moveLayers(refs, isManifestGood);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const problem = `Could not fetch ${this.repository.url}: ${error.message}`;
      await this.#record(async () => ({ fetch_problem: problem }));
    }
  }

  /** Resolves to whether the strata.yaml on the default branch is valid. */
  async #takeManifest(refs: RemoteRefs): Promise<boolean> {
    const { controller, datastore } = this.services;
    const { repository } = this;
    const project = this.admission.project.name;
    const head = resolveRef(refs, null);
    const mark = head.ref === undefined ? null : `${project}:${head.sha}`;
    // A taken name can become free without a commit.
    if (
      mark &&
      mark === repository.manifest_mark &&
      !repository.naming_problem
    ) {
      return repository.manifest_problem === null;
    }

    let reading: ManifestReading;
    if (head.ref === undefined) reading = { problem: head.problem };
    else {
      await this.#mirror.fetch(head.ref, head.sha);
      reading = await readManifest(this.#mirror, head.sha);
    }
    const { specs, problem = null } = reading;
    await this.#record(async trx => {
      const fields = {
        manifest_mark: mark,
        manifest_problem: problem,
        naming_problem: null,
      };
      if (!specs) return fields;
      const context = {
        trx,
        keyring: datastore.keyring,
        projects: controller.projects,
        now: controller.now(),
      };
      const refusals = await declareManifest(
        context,
        { project, source: 'git', repositoryId: repository.id },
        specs,
      );
      return {
        ...fields,
        naming_problem: refusals.slice(0, 5).join(' ') || null,
      };
    });
    controller.emit('declared');
    return specs !== undefined;
  }

  async #moveLayers(refs: RemoteRefs, isManifestGood: boolean): Promise<void> {
    const { controller, datastore } = this.services;
    const { id } = this.repository;
    const layers = await this.#db('layers')
      .where({
        repository_id: id,
        project: this.admission.project.name,
        removed_at: null,
      })
      // A spec and its code change together, so an old spec never meets new code.
      .whereIn('source', isManifestGood ? ['git', 'api'] : ['api'])
      .select(...TARGET_COLUMNS);
    const bundling = {
      db: this.#db,
      datastore,
      mirror: this.#mirror,
      now: controller.now(),
    };
    const moves = await findMoves(this.#mirror, refs, layers, sha =>
      storeBundle(bundling, id, sha),
    );

    await this.#record(async trx => {
      for (const move of moves) {
        for (const batch of chunk(move.layers, BATCH_SIZE)) {
          // A spec that has changed meanwhile has another digest, and a sync of its own coming.
          await trx('layers')
            .whereIn(
              'id',
              batch.map(layer => layer.id),
            )
            .whereIn(
              'spec_digest',
              batch.map(layer => layer.spec_digest),
            )
            .update({ ...move.target, due: 1 });
        }
      }
      return {
        fetch_problem: null,
        fetched_at: controller.now(),
        default_ref: refs.defaultRef ?? null,
      };
    });
  }

  /** Writes in one transaction, unless a sync that began later, on any replica, has written. */
  async #record(
    write: (trx: Knex.Transaction) => Promise<Partial<RepositoryRow>>,
  ): Promise<void> {
    const { id, syncs_begun: number } = this.repository;
    const isNews = await this.#db.transaction(async trx => {
      const [before]: RepositoryRow[] = await trx('repositories')
        .where({ id })
        .where('newest_sync', '<=', number)
        .update({ newest_sync: number })
        .returning('*');
      if (!before) return false;
      const fields = await write(trx);
      await trx('repositories').where({ id }).update(fields);
      const differs = (column: keyof RepositoryRow): boolean =>
        column in fields && fields[column] !== before[column];
      const layers = trx('layers').where({ repository_id: id });
      if (SHARED_COLUMNS.some(differs)) await layers.clone().update({ due: 1 });
      const isAnyDue = Boolean(await layers.where({ due: 1 }).first('id'));
      return (
        isAnyDue || SHARED_COLUMNS.some(differs) || differs('naming_problem')
      );
    });
    if (isNews) this.services.controller.emit('changed');
  }
}

/** Fetches a repository, takes in its strata.yaml, and moves its layers to their new commits. */
export async function syncRepository(
  services: SyncServices,
  id: string,
): Promise<void> {
  const { db, projects } = services.controller;
  const [repository]: RepositoryRow[] = await db('repositories')
    .where({ id })
    .increment('syncs_begun')
    .returning('*');
  const admission = repository && projects.admit(repository.url);
  if (admission) await new Sync(services, repository, admission).run();
}
