import { createHash, randomUUID } from 'node:crypto';
import {
  MANIFEST_FILE,
  type LayerSpec,
} from '@strata/backstage-plugin-strata-common';
import type { Knex } from 'knex';
import { chunk } from 'lodash';
import type { Projects } from '../config/projects';
import { BATCH_SIZE } from '../database/connect';
import type { LayerRow } from '../database/tables';
import type { Keyring } from '../datastore/keyring';
import { ownerOf } from '../datastore/owners';

/** Who declares layers: a repository's strata.yaml, or the API. */
export interface Declarer {
  project: string;
  source: LayerRow['source'];
  repositoryId: string;
}

export interface DeclareContext {
  trx: Knex.Transaction;
  keyring: Keyring;
  projects: Projects;
  now: number;
}

type Existing = Pick<
  LayerRow,
  | 'id'
  | 'key'
  | 'project'
  | 'source'
  | 'repository_id'
  | 'spec_digest'
  | 'removed_at'
> & { url: string };

const UNRESOLVED = {
  resolved_ref: null,
  sha: null,
  commit_info: null,
  files_digest: null,
  problem: null,
};

function digestOf(
  id: string,
  { repositoryId }: Declarer,
  spec: LayerSpec,
): string {
  const { path, ref, engine, owner, system, entity } = spec;
  const variables = Object.entries(spec.variables).sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  return createHash('sha256')
    .update(
      JSON.stringify([
        id,
        repositoryId,
        path,
        ref,
        engine,
        owner,
        system,
        entity,
        variables,
      ]),
    )
    .digest('hex');
}

function specColumns(
  keyring: Keyring,
  id: string,
  declarer: Declarer,
  spec: LayerSpec,
): Partial<LayerRow> {
  return {
    source: declarer.source,
    repository_id: declarer.repositoryId,
    path: spec.path,
    ref: spec.ref ?? null,
    engine: spec.engine,
    owner: spec.owner ?? null,
    system: spec.system ?? null,
    entity: spec.entity ?? null,
    variables: keyring.seal(
      ownerOf.variables(id),
      Buffer.from(JSON.stringify(spec.variables)),
    ),
    spec_digest: digestOf(id, declarer, spec),
    search: [`${declarer.project}/${spec.name}`, spec.path, spec.owner]
      .join(' ')
      .toLowerCase(),
    removed_at: null,
    listed: 1,
    due: 1,
  };
}

/** A name is free once its layer is removed, or its repository has left the configuration. */
function takenBy(
  layer: Existing,
  declarer: Declarer,
  projects: Projects,
): string | undefined {
  if (layer.removed_at !== null) return undefined;
  if (layer.source === 'api')
    return declarer.source === 'api' ? undefined : 'through the API';
  if (
    declarer.source === 'git' &&
    declarer.repositoryId === layer.repository_id
  )
    return undefined;
  const admission = projects.admit(layer.url);
  const isRead = admission?.tracked && admission.project.name === layer.project;
  return isRead ? `in the ${MANIFEST_FILE} of ${layer.url}` : undefined;
}

function findExisting(trx: Knex, keys: string[]): Promise<Existing[]> {
  return trx('layers')
    .join('repositories', 'repositories.id', 'layers.repository_id')
    .whereIn('key', keys)
    .select(
      'layers.id',
      'key',
      'project',
      'source',
      'repository_id',
      'spec_digest',
      'removed_at',
      'url',
    );
}

/**
 * Creates or updates layers, and marks them due. A name that comes back gets
 * its state back. Resolves to a sentence for each name that is another source's.
 */
export async function declareLayers(
  { trx, keyring, projects, now }: DeclareContext,
  declarer: Declarer,
  specs: LayerSpec[],
): Promise<string[]> {
  const { project, source } = declarer;
  const keyOf = (spec: LayerSpec): string => `${project}/${spec.name}`;
  const refusals: string[] = [];
  for (const batch of chunk(specs, BATCH_SIZE)) {
    const existing = new Map(
      (await findExisting(trx, batch.map(keyOf))).map(row => [row.key, row]),
    );
    const added: Partial<LayerRow>[] = [];
    for (const spec of batch) {
      const layer = existing.get(keyOf(spec));
      const holder = layer && takenBy(layer, declarer, projects);
      if (holder) {
        refusals.push(`Layer ${keyOf(spec)} is already declared ${holder}.`);
      } else if (!layer) {
        const id = randomUUID();
        added.push({
          ...specColumns(keyring, id, declarer, spec),
          ...{
            id,
            key: keyOf(spec),
            project,
            name: spec.name,
            state_id: randomUUID(),
          },
          ...{
            status: 'waiting',
            reason: 'Fetching the repository.',
            created_at: now,
            updated_at: now,
          },
        });
      } else if (
        layer.removed_at !== null ||
        layer.source !== source ||
        layer.spec_digest !== digestOf(layer.id, declarer, spec)
      ) {
        // Even a new variable waits for a fetch, so that it is never planned against an old commit.
        await trx('layers')
          .where({ id: layer.id })
          .update({
            ...specColumns(keyring, layer.id, declarer, spec),
            ...UNRESOLVED,
          });
      }
    }
    if (added.length > 0) await trx('layers').insert(added);
  }
  return refusals;
}

/** Makes a repository's Git layers those of its strata.yaml. The rest are removed, with their state kept. */
export async function declareManifest(
  context: DeclareContext,
  declarer: Declarer,
  specs: LayerSpec[],
): Promise<string[]> {
  const { trx, now } = context;
  const refusals = await declareLayers(context, declarer, specs);
  const wanted = new Set(specs.map(spec => `${declarer.project}/${spec.name}`));
  const current = await trx('layers')
    .where({
      repository_id: declarer.repositoryId,
      source: 'git',
      removed_at: null,
    })
    .select('id', 'key');
  const gone = current
    .filter(({ key }) => !wanted.has(key))
    .map(({ id }) => id);
  for (const ids of chunk(gone, BATCH_SIZE)) {
    await trx('layers').whereIn('id', ids).update({ removed_at: now, due: 1 });
  }
  return refusals;
}
