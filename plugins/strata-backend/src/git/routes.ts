import type { Page, Repository } from '@strata/backstage-plugin-strata-common';
import type { Router } from 'express';
import createRouter from 'express-promise-router';
import { isoTime } from '../http/output';
import type { RouteServices } from '../http/services';
import { repositoriesInUse } from './repositories';

export function repositoryRoutes({
  controller,
  identify,
}: RouteServices): Router {
  return createRouter().get('/repositories', async (request, response) => {
    const caller = await identify(request);
    const items = (await repositoriesInUse(controller).orderBy('url')).flatMap(
      (row): Repository[] => {
        const admission = controller.projects.admit(row.url);
        if (
          !admission ||
          !caller.canView({ project: admission.project.name, owner: null })
        )
          return [];
        const manifestProblem = admission.tracked
          ? row.manifest_problem ?? row.naming_problem
          : null;
        return [
          {
            url: row.url,
            project: admission.project.name,
            fetchedAt: isoTime(row.fetched_at),
            problem: row.fetch_problem ?? manifestProblem ?? undefined,
          },
        ];
      },
    );
    response.json({
      items,
      totalItems: items.length,
      pageInfo: {},
    } satisfies Page<Repository>);
  });
}
