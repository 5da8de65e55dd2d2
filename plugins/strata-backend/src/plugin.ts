import { join } from 'node:path';
import {
  coreServices,
  createBackendPlugin,
} from '@backstage/backend-plugin-api';
import { ScmIntegrations } from '@backstage/integration';
import { eventsServiceRef } from '@backstage/plugin-events-node';
import { signalsServiceRef } from '@backstage/plugin-signals-node';
import { strataPermissions } from '@strata/backstage-plugin-strata-common';
import createRouter from 'express-promise-router';
import { createIdentify } from './access/caller';
import { layerResourceRef, layerRules } from './access/permissionRules';
import { announceChanges } from './announce';
import { startBackground } from './background';
import { readSettings } from './config/settings';
import { Controller } from './controller/controller';
import { connect } from './database/connect';
import { Datastore } from './datastore/datastore';
import { Keyring } from './datastore/keyring';
import { Repositories } from './git/repositories';
import { repositoryRoutes } from './git/routes';
import { LocalExecutor } from './jobs/localExecutor';
import { runnerRoutes } from './jobs/runnerRoutes';
import { catalogRoutes } from './layers/catalogRoutes';
import { layerRoutes } from './layers/routes';
import { Logs } from './logs/logs';
import { resourceRoutes } from './resources/routes';
import { bulkRoutes } from './runs/bulkRoutes';
import { runRoutes } from './runs/routes';
import { stateRoutes } from './state/routes';

/** The Strata backend: controller, datastore and HTTP API. */
export const strataPlugin = createBackendPlugin({
  pluginId: 'strata',
  register(env) {
    env.registerInit({
      deps: {
        config: coreServices.rootConfig,
        database: coreServices.database,
        discovery: coreServices.discovery,
        events: eventsServiceRef,
        httpAuth: coreServices.httpAuth,
        httpRouter: coreServices.httpRouter,
        lifecycle: coreServices.lifecycle,
        logger: coreServices.logger,
        permissions: coreServices.permissions,
        permissionsRegistry: coreServices.permissionsRegistry,
        signals: signalsServiceRef,
        userInfo: coreServices.userInfo,
      },
      async init(deps) {
        const { httpRouter, lifecycle, logger } = deps;
        const settings = readSettings(deps.config);
        const { projects, workDirectory } = settings;
        const keyring = new Keyring(settings.encryptionKeys);
        const db = await connect(deps.database);
        await keyring.register(db);

        const controller = new Controller(db, projects, Date.now);
        const datastore = new Datastore(db, keyring, Date.now);
        const logs = new Logs(db, keyring);
        const repositories = new Repositories({
          controller,
          datastore,
          logger,
          mirrorsDirectory: join(workDirectory, 'mirrors'),
          pollIntervalMs: settings.pollIntervalMs,
        });
        const executor = new LocalExecutor({
          settings: settings.local,
          workDirectory,
          runnerUrl: `${await deps.discovery.getBaseUrl('strata')}/runner`,
          logger,
        });

        deps.permissionsRegistry.addResourceType({
          resourceRef: layerResourceRef,
          permissions: Object.values(strataPermissions),
          rules: Object.values(layerRules),
          getResources: keys =>
            Promise.all(
              keys.map(key =>
                db('layers').where({ key }).first('project', 'owner'),
              ),
            ),
        });
        const identify = createIdentify({ ...deps, projects });
        const integrations = ScmIntegrations.fromConfig(deps.config);
        const services = {
          controller,
          datastore,
          identify,
          integrations,
          syncs: repositories,
        };
        httpRouter.addAuthPolicy({ path: '/runner', allow: 'unauthenticated' });
        httpRouter.use(
          createRouter()
            .use(
              '/runner',
              runnerRoutes({
                controller,
                datastore,
                logs,
                settings: settings.jobs,
              }),
            )
            .use(
              layerRoutes(services),
              runRoutes(services, logs),
              stateRoutes(services),
            )
            .use(
              bulkRoutes(services),
              resourceRoutes(services),
              repositoryRoutes(services),
              catalogRoutes(controller, deps.httpAuth),
            ),
        );

        lifecycle.addShutdownHook(announceChanges(controller, deps));
        lifecycle.addShutdownHook(() => logs.stop());
        lifecycle.addShutdownHook(
          await startBackground({
            settings,
            controller,
            datastore,
            repositories,
            executor,
            logger,
          }),
        );
      },
    });
  },
});
