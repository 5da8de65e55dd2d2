import type { HttpAuthService } from '@backstage/backend-plugin-api';
import { NotAllowedError } from '@backstage/errors';
import type { CatalogLayer } from '@strata/backstage-plugin-strata-common';
import type { Router } from 'express';
import createRouter from 'express-promise-router';
import type { Controller } from '../controller/controller';
import { countRows } from '../database/connect';
import { pageQuerySchema, parseQuery, toPage } from '../http/input';

const PAGE_SIZE = 1000;

/** The feed that the catalog module publishes entities from. */
export function catalogRoutes(
  { db, projects }: Controller,
  httpAuth: HttpAuthService,
): Router {
  const owners = new Map(
    projects.all
      .filter(project => project.publishToCatalog)
      .map(({ name, owner }) => [name, owner]),
  );

  return createRouter().get('/catalog/layers', async (request, response) => {
    const { principal } = await httpAuth.credentials(request, {
      allow: ['service'],
    });
    if (principal.subject !== 'plugin:catalog') {
      throw new NotAllowedError('Only the catalog may read this.');
    }
    const { cursor = '' } = parseQuery(pageQuerySchema, request);
    const published = db('layers')
      .where({ listed: 1 })
      .whereIn('project', [...owners.keys()]);
    const totalItems = await countRows(published.clone());
    const rows = await published
      .where('key', '>', cursor)
      .orderBy('key')
      .limit(PAGE_SIZE + 1)
      .select('key', 'project', 'name', 'owner', 'system', 'entity');
    const paging = {
      limit: PAGE_SIZE,
      totalItems,
      cursorOf: (row: { key: string }): string => row.key,
    };
    response.json(
      toPage(
        rows,
        paging,
        ({
          project,
          name,
          owner,
          system,
          entity,
        }: (typeof rows)[0]): CatalogLayer => ({
          project,
          name,
          owner: owner ?? owners.get(project) ?? '',
          system: system ?? undefined,
          entity: entity ?? undefined,
        }),
      ),
    );
  });
}
