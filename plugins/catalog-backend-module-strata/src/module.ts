import {
  coreServices,
  createBackendModule,
} from '@backstage/backend-plugin-api';
import {
  ANNOTATION_LOCATION,
  stringifyEntityRef,
} from '@backstage/catalog-model';
import {
  catalogProcessingExtensionPoint,
  catalogServiceRef,
} from '@backstage/plugin-catalog-node';
import { eventsServiceRef } from '@backstage/plugin-events-node';
import {
  CATALOG_TOPIC,
  StrataClient,
} from '@strata/backstage-plugin-strata-common';
import { LOCATION } from './layerEntity';
import { LayerProvider } from './LayerProvider';

/** Publishes each Strata layer as a `Resource` of type `terraform-layer`. */
export const catalogModuleStrata = createBackendModule({
  pluginId: 'catalog',
  moduleId: 'strata',
  register(env) {
    env.registerInit({
      deps: {
        auth: coreServices.auth,
        catalog: catalogServiceRef,
        discovery: coreServices.discovery,
        events: eventsServiceRef,
        lifecycle: coreServices.rootLifecycle,
        processing: catalogProcessingExtensionPoint,
        scheduler: coreServices.scheduler,
      },
      async init({
        auth,
        catalog,
        discovery,
        events,
        lifecycle,
        processing,
        scheduler,
      }) {
        const strata = new StrataClient({
          baseUrl: () => discovery.getBaseUrl('strata'),
          async fetch(url, init) {
            const onBehalfOf = await auth.getOwnServiceCredentials();
            const { token } = await auth.getPluginRequestToken({
              onBehalfOf,
              targetPluginId: 'strata',
            });
            return fetch(url, {
              ...init,
              headers: { authorization: `Bearer ${token}` },
            });
          },
        });
        const provider = new LayerProvider({
          listLayers: cursor => strata.listCatalogLayers(cursor),
          async listPublished() {
            const { items } = await catalog.getEntities(
              {
                filter: {
                  [`metadata.annotations.${ANNOTATION_LOCATION}`]: LOCATION,
                },
                fields: ['kind', 'metadata.namespace', 'metadata.name'],
              },
              { credentials: await auth.getOwnServiceCredentials() },
            );
            return items.map(stringifyEntityRef);
          },
        });
        processing.addEntityProvider(provider);

        // Neither Strata nor the catalog answers before the whole backend has started.
        lifecycle.addStartupHook(async () => {
          await events.subscribe({
            id: 'strata-layers',
            topics: [CATALOG_TOPIC],
            onEvent: () => provider.refresh(),
          });
          await scheduler.scheduleTask({
            id: 'strata-layers',
            scope: 'local',
            frequency: { minutes: 1 },
            timeout: { minutes: 10 },
            fn: () => provider.refresh(),
          });
        });
      },
    });
  },
});
