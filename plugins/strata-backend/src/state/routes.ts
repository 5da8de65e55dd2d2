import {
  MANAGED_STATE,
  type StateInfo,
  type StateVersion,
} from '@strata/backstage-plugin-strata-common';
import type { Router } from 'express';
import createRouter from 'express-promise-router';
import * as z from 'zod';
import { countRows } from '../database/connect';
import type { StateVersionRow } from '../database/tables';
import {
  jsonBody,
  numberedPageQuerySchema,
  parse,
  parseQuery,
  readBody,
  toPage,
} from '../http/input';
import { isoTime } from '../http/output';
import type { RouteServices } from '../http/services';
import { findLayer, LAYER_ROUTE } from '../layers/find';
import { toLayer } from '../layers/present';
import { chooseState } from './choice';

const choiceSchema = z.strictObject({ adopt: z.string().nullable() });

function toStateVersion(row: StateVersionRow): StateVersion {
  const { version, kind, serial, resources, run_id: runId } = row;
  return {
    version,
    kind,
    serial,
    resources: resources ?? undefined,
    runId,
    createdAt: isoTime(row.created_at),
  };
}

/** These tell about the state. None returns any of its content. */
export function stateRoutes({
  controller,
  datastore,
  identify,
}: RouteServices): Router {
  const { db, projects } = controller;
  const router = createRouter();

  router.get(`${LAYER_ROUTE}/state`, async (request, response) => {
    const { id } = await findLayer(db, await identify(request), request);
    const { limit, cursor } = parseQuery(numberedPageQuerySchema, request);
    const { layer, lockRun } = await controller.snapshot(id);
    const versions = db('state_versions').where({ state_id: layer.state_id });
    const totalItems = await countRows(versions.clone());
    if (cursor) versions.where('version', '<', cursor);
    const rows = await versions.orderBy('version', 'desc').limit(limit + 1);
    response.json({
      ...toPage(
        rows,
        { limit, totalItems, cursorOf: row => row.version },
        toStateVersion,
      ),
      managed: layer.planned_address
        ? layer.planned_address === MANAGED_STATE
        : undefined,
      currentVersion: layer.state_version || undefined,
      lock: lockRun && {
        runId: lockRun.id,
        holderGone: lockRun.status === 'interrupted',
      },
    } satisfies StateInfo);
  });

  router.post(
    `${LAYER_ROUTE}/state/choice`,
    readBody('16kb'),
    async (request, response) => {
      const caller = await identify(request);
      const { id } = await findLayer(db, caller, request);
      await chooseState(
        controller,
        caller,
        id,
        parse(choiceSchema, jsonBody(request)).adopt,
      );
      response.json(
        toLayer(
          await controller.snapshot(id),
          caller,
          projects,
          datastore.keyring,
        ),
      );
    },
  );

  return router;
}
