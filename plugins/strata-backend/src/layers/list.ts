import {
  LAYER_STATUSES,
  type LayerList,
  type LayerStatus,
} from '@strata/backstage-plugin-strata-common';
import type { Knex } from 'knex';
import * as z from 'zod';
import type { Caller } from '../access/caller';
import type { Projects } from '../config/projects';
import { pageQuerySchema, queryText, toPage } from '../http/input';
import { LISTED_COLUMNS, toLayerListItem, type ListedLayer } from './present';

export const layerQuerySchema = pageQuerySchema.extend({
  status: z.enum(LAYER_STATUSES).optional(),
  q: queryText.optional(),
  related: z
    .preprocess(
      value => [value].flat(),
      z.array(queryText.toLowerCase()).max(200),
    )
    .optional(),
});

type LayerQuery = z.infer<typeof layerQuerySchema>;

type Row = ListedLayer & { url: string; run_id: string | null };

function whereRelated(
  query: Knex.QueryBuilder,
  related: string[],
  projects: Projects,
): void {
  const owned = projects.all
    .filter(({ owner }) => related.includes(owner))
    .map(({ name }) => name);
  query.orWhere(inherited =>
    inherited.whereNull('layers.owner').whereIn('layers.project', owned),
  );
  // References, `project/name` and project names are spelt so that none can be another.
  for (const column of ['key', 'project', 'owner', 'system', 'entity']) {
    query.orWhereIn(`layers.${column}`, related);
  }
}

export async function listLayers(
  db: Knex,
  projects: Projects,
  caller: Caller,
  { limit, cursor, status, q = '', related }: LayerQuery,
): Promise<LayerList> {
  const matching = db('layers').where('layers.listed', 1);
  caller.whereVisible(matching);
  if (related) matching.where(any => whereRelated(any, related, projects));
  for (const word of q.toLowerCase().match(/\S+/g) ?? []) {
    matching.whereRaw("layers.search like ? escape '!'", [
      `%${word.replace(/[!%_]/g, '!$&')}%`,
    ]);
  }

  const totals: { status: LayerStatus; total: string | number }[] =
    await matching
      .clone()
      .groupBy('status')
      .select('status', db.raw('count(*) as total'));
  const countOf = (wanted: LayerStatus): number =>
    Number(totals.find(row => row.status === wanted)?.total ?? 0);
  const counts = Object.fromEntries(
    LAYER_STATUSES.map(each => [each, countOf(each)]),
  ) as LayerList['counts'];

  if (status) matching.where('layers.status', status);
  if (cursor) matching.where('layers.key', '>', cursor);
  const rows: Row[] = await matching
    .join('repositories', 'repositories.id', 'layers.repository_id')
    .orderBy('layers.key')
    .limit(limit + 1)
    .select(
      ...LISTED_COLUMNS.map(column => `layers.${column}`),
      'repositories.url',
      db.raw('coalesce(layers.lock_run_id, layers.latest_run_id) as run_id'),
    );
  const runs = await db('runs')
    .whereIn(
      'id',
      rows.flatMap(row => row.run_id ?? []),
    )
    .select('id', 'number', 'status', 'summary');
  const runsById = new Map(runs.map(run => [run.id, run]));

  const totalItems = status
    ? counts[status]
    : Object.values(counts).reduce((a, b) => a + b);
  return {
    ...toPage(rows, { limit, totalItems, cursorOf: row => row.key }, row =>
      toLayerListItem(row, row.url, runsById.get(row.run_id ?? ''), projects),
    ),
    counts,
  };
}
