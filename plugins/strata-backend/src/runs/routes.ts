import { ConflictError, NotFoundError } from '@backstage/errors';
import { RUN_ACTIONS } from '@strata/backstage-plugin-strata-common';
import type { Request, Router } from 'express';
import createRouter from 'express-promise-router';
import * as z from 'zod';
import type { Caller } from '../access/caller';
import { countRows } from '../database/connect';
import type { RunRow } from '../database/tables';
import { ownerOf } from '../datastore/owners';
import {
  jsonBody,
  numberedPageQuerySchema,
  parse,
  parseQuery,
  readBody,
  toPage,
} from '../http/input';
import { sendBlob } from '../http/output';
import type { RouteServices } from '../http/services';
import { findLayer, LAYER_ROUTE } from '../layers/find';
import type { Logs } from '../logs/logs';
import { actOnRun, requestPlan } from './actions';
import { presentRun, toRunListItem } from './present';

const approvalSchema = z.object({ planDigest: z.string() });

const logQuerySchema = z.object({
  offset: z.coerce.number().pipe(z.int32().nonnegative()).default(0),
  wait: z.stringbool().default(false),
});

export function runRoutes(
  { controller, datastore, identify, syncs }: RouteServices,
  logs: Logs,
): Router {
  const { db } = controller;
  const router = createRouter();

  /** To someone who may not see its layer, a run does not exist. */
  async function findRun(
    request: Request,
  ): Promise<{ caller: Caller; run: RunRow }> {
    const caller = await identify(request);
    const id = z.uuid().safeParse(request.params.id).data;
    const run = id && (await db('runs').where({ id }).first());
    const layer =
      run &&
      (await db('layers')
        .where({ id: run.layer_id })
        .first('project', 'owner'));
    if (!run || !layer || !caller.canView(layer)) {
      throw new NotFoundError('There is no such run, or you may not see it.');
    }
    return { caller, run };
  }

  router.post(`${LAYER_ROUTE}/plan`, async (request, response) => {
    const caller = await identify(request);
    const layer = await findLayer(db, caller, request);
    caller.require(layer, 'plan');
    await syncs.sync(layer.repository_id);
    response.json(
      await presentRun(
        controller,
        caller,
        await requestPlan(controller, layer.id, caller),
      ),
    );
  });

  router.get(`${LAYER_ROUTE}/runs`, async (request, response) => {
    const layer = await findLayer(db, await identify(request), request);
    const { limit, cursor } = parseQuery(numberedPageQuerySchema, request);
    const runs = db('runs').where({ layer_id: layer.id });
    const totalItems = await countRows(runs.clone());
    if (cursor) runs.where('number', '<', cursor);
    const rows = await runs.orderBy('number', 'desc').limit(limit + 1);
    response.json(
      toPage(
        rows,
        { limit, totalItems, cursorOf: run => run.number },
        toRunListItem,
      ),
    );
  });

  router.get('/runs/:id', async (request, response) => {
    const { caller, run } = await findRun(request);
    response.json(await presentRun(controller, caller, run.id));
  });

  router.get('/runs/:id/plan', async (request, response) => {
    const { run } = await findRun(request);
    if (!run.view_blob)
      throw new ConflictError(
        `Run #${run.number} has no plan: it is ${run.status}.`,
      );
    await sendBlob(
      response,
      'json',
      datastore.read(ownerOf.view(run.id), run.view_blob),
    );
  });

  router.get('/runs/:id/logs', async (request, response) => {
    const { run } = await findRun(request);
    const { offset, wait } = parseQuery(logQuerySchema, request);
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    response.json(
      await (wait
        ? logs.waitFor(run.id, offset, gone.signal)
        : logs.read(run.id, offset)),
    );
  });

  for (const action of RUN_ACTIONS) {
    router.post(
      `/runs/:id/${action}`,
      readBody('16kb'),
      async (request, response) => {
        const { caller, run } = await findRun(request);
        const body =
          action === 'approve' ? parse(approvalSchema, jsonBody(request)) : {};
        await actOnRun(controller, run, { action, caller, ...body });
        response.json(await presentRun(controller, caller, run.id));
      },
    );
  }

  return router;
}
