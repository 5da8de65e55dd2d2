import { InputError } from '@backstage/errors';
import {
  LAYER_SORTS,
  LAYER_STATUSES,
  type LayerFacets,
  type LayerList,
  type LayerSort,
  type LayerStatus,
} from '@strata/backstage-plugin-strata-common';
import type { Knex } from 'knex';
import * as z from 'zod';
import type { Caller } from '../access/caller';
import type { Projects } from '../config/projects';
import { repositoryId } from '../config/repositoryUrl';
import { whereWords } from '../database/connect';
import { pageQuerySchema, queryText, toPage } from '../http/input';
import { visibleLayers } from './find';
import { LISTED_COLUMNS, toLayerListItem, type ListedLayer } from './present';

export const layerQuerySchema = pageQuerySchema.extend({
  status: z.enum(LAYER_STATUSES).optional(),
  q: queryText.optional(),
  project: queryText.optional(),
  repository: queryText.optional(),
  owner: queryText.toLowerCase().optional(),
  engineVersion: queryText.optional(),
  mine: z.stringbool().optional(),
  sort: z.enum(LAYER_SORTS).default('name'),
  related: z
    .preprocess(
      value => [value].flat(),
      z.array(queryText.toLowerCase()).max(200),
    )
    .optional(),
});

type LayerQuery = z.infer<typeof layerQuerySchema>;

type Row = ListedLayer & { url: string; run_id: string | null; rank: number };

/** Each order is by this number, then by key. A cursor holds both. */
const RANKS: Record<LayerSort, string> = {
  name: 'cast(0 as real)',
  status: `case layers.status ${LAYER_STATUSES.map(
    (status, rank) => `when '${status}' then ${rank}`,
  ).join(' ')} end`,
  updated: '-layers.updated_at',
};

/** A layer without an owner of its own has its project's. */
function whereOwnedBy(
  query: Knex.QueryBuilder,
  refs: readonly string[],
  projects: Projects,
): void {
  const owned = projects.all
    .filter(({ owner }) => refs.includes(owner))
    .map(({ name }) => name);
  query
    .whereIn('layers.owner', refs)
    .orWhere(inherited =>
      inherited.whereNull('layers.owner').whereIn('layers.project', owned),
    );
}

function whereMatches(
  query: Knex.QueryBuilder,
  filter: LayerQuery,
  caller: Caller,
  projects: Projects,
): void {
  const { project, repository, owner, engineVersion, mine, related } = filter;
  whereWords(query, 'layers.search', filter.q);
  if (project) query.where('layers.project', project);
  if (repository) query.where('layers.repository_id', repositoryId(repository));
  if (engineVersion) query.where('layers.engine_version', engineVersion);
  if (owner) query.where(any => whereOwnedBy(any, [owner], projects));
  if (mine) query.where(any => whereOwnedBy(any, caller.refs, projects));
  if (!related) return;
  query.where(any => {
    whereOwnedBy(any, related, projects);
    // References, `project/name` and project names are spelt so that none can be another.
    for (const column of ['key', 'project', 'system', 'entity'])
      any.orWhereIn(`layers.${column}`, related);
  });
}

function startAt(query: Knex.QueryBuilder, { sort, cursor }: LayerQuery): void {
  if (sort !== 'name') query.orderByRaw(RANKS[sort]);
  query.orderBy('layers.key');
  if (!cursor) return;
  const [, rank, key] = /^(-?\d{1,15}):(.+)$/.exec(cursor) ?? [];
  if (!key)
    throw new InputError('The cursor is not one that this list gave out.');
  if (sort === 'name') query.where('layers.key', '>', key);
  else
    query.whereRaw(`(${RANKS[sort]}, layers.key) > (cast(? as bigint), ?)`, [
      rank,
      key,
    ]);
}

export async function listLayers(
  db: Knex,
  projects: Projects,
  caller: Caller,
  query: LayerQuery,
): Promise<LayerList> {
  const { limit, status, sort } = query;
  const matching = visibleLayers(db, caller);
  whereMatches(matching, query, caller, projects);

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
  startAt(matching, query);
  const rows: Row[] = await matching
    .join('repositories', 'repositories.id', 'layers.repository_id')
    .limit(limit + 1)
    .select(
      ...LISTED_COLUMNS.map(column => `layers.${column}`),
      'repositories.url',
      db.raw(`${RANKS[sort]} as rank`),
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
    ...toPage(
      rows,
      { limit, totalItems, cursorOf: row => `${row.rank}:${row.key}` },
      row =>
        toLayerListItem(row, row.url, runsById.get(row.run_id ?? ''), projects),
    ),
    counts,
  };
}

export async function listFacets(
  db: Knex,
  projects: Projects,
  caller: Caller,
): Promise<LayerFacets> {
  const rows: (Pick<ListedLayer, 'project' | 'owner' | 'engine_version'> & {
    url: string;
  })[] = await visibleLayers(db, caller)
    .join('repositories', 'repositories.id', 'layers.repository_id')
    .distinct('project', 'owner', 'engine_version', 'url');
  const distinct = (
    pick: (row: (typeof rows)[0]) => string | null | undefined,
  ): string[] => [...new Set(rows.flatMap(row => pick(row) ?? []))].sort();
  return {
    project: distinct(row => row.project),
    repository: distinct(row => row.url),
    owner: distinct(row => row.owner ?? projects.get(row.project)?.owner),
    engineVersion: distinct(row => row.engine_version),
  };
}
