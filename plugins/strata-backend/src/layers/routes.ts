import { InputError } from '@backstage/errors';
import {
  layerRequestSchema,
  toLayerSpec,
} from '@strata/backstage-plugin-strata-common';
import type { Router } from 'express';
import createRouter from 'express-promise-router';
import { ownerOf } from '../datastore/owners';
import {
  jsonBody,
  optionalJsonBody,
  parse,
  parseQuery,
  readBody,
} from '../http/input';
import { sendBlob } from '../http/output';
import type { RouteServices } from '../http/services';
import { findLayer, LAYER_ROUTE, layerKeySchema } from './find';
import { layerQuerySchema, listFacets, listLayers } from './list';
import { deleteLayer, putLayer } from './manage';
import { toLayer } from './present';
import { parseSuspension, setSuspended } from './suspend';

export function layerRoutes({
  controller,
  datastore,
  identify,
  syncs,
}: RouteServices): Router {
  const { db, projects } = controller;
  const { keyring } = datastore;
  const router = createRouter();

  router.get('/layers', async (request, response) => {
    const caller = await identify(request);
    response.json(
      await listLayers(
        db,
        projects,
        caller,
        parseQuery(layerQuerySchema, request),
      ),
    );
  });

  router.get('/layer-facets', async (request, response) => {
    response.json(await listFacets(db, projects, await identify(request)));
  });

  for (const action of ['suspend', 'resume'] as const) {
    router.post(
      `${LAYER_ROUTE}/${action}`,
      readBody('16kb'),
      async (request, response) => {
        const caller = await identify(request);
        const { id } = await findLayer(db, caller, request);
        await setSuspended(
          controller,
          caller,
          id,
          parseSuspension(action, optionalJsonBody(request)),
        );
        response.json(
          toLayer(await controller.snapshot(id), caller, projects, keyring),
        );
      },
    );
  }

  router.get(LAYER_ROUTE, async (request, response) => {
    const caller = await identify(request);
    const { id } = await findLayer(db, caller, request);
    response.json(
      toLayer(await controller.snapshot(id), caller, projects, keyring),
    );
  });

  router.put(LAYER_ROUTE, readBody('1mb'), async (request, response) => {
    const caller = await identify(request);
    const { project, name } = parse(layerKeySchema, request.params);
    const { repository, ...entry } = parse(
      layerRequestSchema,
      jsonBody(request),
    );
    if ((entry.name ?? name) !== name) {
      throw new InputError(
        `The body names the layer "${entry.name}", but the URL "${name}".`,
      );
    }
    const spec = toLayerSpec(name, entry);
    const layer = await putLayer(controller, keyring, caller, {
      project,
      repository,
      spec,
    });
    const snapshot = await controller.snapshot(layer.id);
    syncs.syncSoon(layer.repository_id);
    response.json(toLayer(snapshot, caller, projects, keyring));
  });

  router.delete(LAYER_ROUTE, async (request, response) => {
    const caller = await identify(request);
    await deleteLayer(
      controller,
      caller,
      (
        await findLayer(db, caller, request)
      ).id,
    );
    response.status(204).end();
  });

  router.get(`${LAYER_ROUTE}/outputs`, async (request, response) => {
    const { id, outputs_blob: blob } = await findLayer(
      db,
      await identify(request),
      request,
    );
    if (blob)
      await sendBlob(
        response,
        'json',
        datastore.read(ownerOf.outputs(id), blob),
      );
    else response.json({});
  });

  return router;
}
