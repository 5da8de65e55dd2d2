import { MANAGED_STATE } from '@strata/backstage-plugin-strata-common';
import type { Knex } from 'knex';

// Any layer can name any backend. So that a new layer in a laxer directory cannot
// take over a production state, the rules of a path stay with the state itself.

/** The path whose rules guard a state that a plan has read. The first to find resources there names it. */
export async function pathOfBackend(
  trx: Knex,
  address: string,
  foundFrom: string | undefined,
): Promise<string | null> {
  if (address === MANAGED_STATE) return null;
  if (foundFrom)
    await trx('backend_paths')
      .insert({ address, path: foundFrom })
      .onConflict('address')
      .ignore();
  return (
    (await trx('backend_paths').where({ address }).first('path'))?.path ?? null
  );
}

/** An apply has passed the old path's rules, so the state moves to its own path. */
export async function moveBackend(
  trx: Knex,
  address: string | null,
  path: string,
): Promise<void> {
  if (address && address !== MANAGED_STATE) {
    await trx('backend_paths')
      .insert({ address, path })
      .onConflict('address')
      .merge();
  }
}
