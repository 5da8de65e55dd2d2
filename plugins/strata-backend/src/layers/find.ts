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

/** The layer that a route names. To someone who may not see it, it does not exist. */
export async function findLayer(
  db: Knex,
  caller: Caller,
  request: Request,
): Promise<LayerRow> {
  const key = `${request.params.project}/${request.params.name}`;
  const layer =
    layerKeySchema.safeParse(request.params).success &&
    (await db('layers').where({ key, listed: 1 }).first());
  if (!layer || !caller.canView(layer)) {
    throw new NotFoundError(`There is no layer ${key}, or you may not see it.`);
  }
  return layer;
}
