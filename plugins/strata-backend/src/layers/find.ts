import { NotFoundError } from '@backstage/errors';
import { nameSchema } from '@strata/backstage-plugin-strata-common';
import type { Request } from 'express';
import type { Knex } from 'knex';
import * as z from 'zod';
import type { Caller } from '../access/caller';
import type { LayerRow } from '../database/tables';

export const LAYER_ROUTE = '/layers/:project/:name';

export const layerKeySchema = z.object({
  project: nameSchema,
  name: nameSchema,
});

/** To someone who may not see it, a layer does not exist. */
export async function findLayerByKey(
  db: Knex,
  caller: Caller,
  key: string,
): Promise<LayerRow> {
  const layer =
    /^[\w/-]+$/.test(key) &&
    (await db('layers').where({ key, listed: 1 }).first());
  if (!layer || !caller.canView(layer)) {
    throw new NotFoundError(`There is no layer ${key}, or you may not see it.`);
  }
  return layer;
}

/** The layer that a route names. */
export function findLayer(
  db: Knex,
  caller: Caller,
  { params }: Request,
): Promise<LayerRow> {
  return findLayerByKey(db, caller, `${params.project}/${params.name}`);
}

export function visibleLayers(db: Knex, caller: Caller): Knex.QueryBuilder {
  return db('layers')
    .where('layers.listed', 1)
    .modify(query => caller.whereVisible(query));
}
