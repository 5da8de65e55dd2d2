import type { ManagedResource } from '@strata/backstage-plugin-strata-common';
import type { Router } from 'express';
import createRouter from 'express-promise-router';
import { countRows, whereWords } from '../database/connect';
import type { LayerRow, ResourceRow } from '../database/tables';
import { pageQuerySchema, parseQuery, queryText, toPage } from '../http/input';
import type { RouteServices } from '../http/services';
import { visibleLayers } from '../layers/find';

const querySchema = pageQuerySchema.extend({
  q: queryText.optional(),
  layer: queryText.optional(),
  cursor: queryText
    .regex(/^[^:]+:\d{1,9}$/, 'must be one that this list gave out')
    .optional(),
});

type Row = ResourceRow & Pick<LayerRow, 'key' | 'project' | 'name'>;

function toResource({
  project,
  name,
  address,
  type,
  identifiers,
}: Row): ManagedResource {
  return {
    layer: { project, name },
    address,
    type,
    identifiers: JSON.parse(identifiers),
  };
}

export function resourceRoutes({
  controller: { db },
  identify,
}: RouteServices): Router {
  return createRouter().get('/resources', async (request, response) => {
    const caller = await identify(request);
    const { q, layer, limit, cursor } = parseQuery(querySchema, request);
    const matching = visibleLayers(db, caller).join(
      'resources',
      'resources.state_id',
      'layers.state_id',
    );
    if (layer) matching.where('layers.key', layer);
    whereWords(matching, 'resources.search', q);
    const totalItems = await countRows(matching.clone());

    if (cursor)
      matching.whereRaw(
        '(layers.key, resources.position) > (?, cast(? as integer))',
        cursor.split(':'),
      );
    const rows: Row[] = await matching
      .orderBy(['layers.key', 'resources.position'])
      .limit(limit + 1)
      .select('resources.*', 'layers.key', 'layers.project', 'layers.name');
    response.json(
      toPage(
        rows,
        { limit, totalItems, cursorOf: row => `${row.key}:${row.position}` },
        toResource,
      ),
    );
  });
}
