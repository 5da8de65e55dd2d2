import type { Knex } from 'knex';
import { discardBlob, keepBlob, type Datastore } from '../datastore/datastore';
import { ownerOf } from '../datastore/owners';
import type { Mirror } from './mirror';

const MAX_BUNDLE_BYTES = 512 * 1024 * 1024;

/** Stores a commit's files once, so that jobs need neither the repository nor this replica. */
export async function storeBundle(
  {
    db,
    datastore,
    mirror,
    now,
  }: { db: Knex; datastore: Datastore; mirror: Mirror; now: number },
  repositoryId: string,
  sha: string,
): Promise<void> {
  const key = { repository_id: repositoryId, sha };
  if (await db('bundles').where(key).first()) return;
  const { id } = await datastore.put(
    ownerOf.bundle(repositoryId, sha),
    mirror.pack(sha),
    MAX_BUNDLE_BYTES,
  );
  await db.transaction(async trx => {
    // Another replica may have been quicker.
    const inserted = await trx('bundles')
      .insert({ ...key, blob: id })
      .onConflict(['repository_id', 'sha'])
      .ignore()
      .returning('sha');
    await (inserted.length > 0 ? keepBlob(trx, id) : discardBlob(trx, id, now));
  });
}
