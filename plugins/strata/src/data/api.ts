import {
  createApiRef,
  type DiscoveryApi,
  type FetchApi,
} from '@backstage/core-plugin-api';
import { StrataClient } from '@strata/backstage-plugin-strata-common';

export const strataApiRef = createApiRef<StrataClient>({
  id: 'plugin.strata.client',
});

export function createStrataApi({
  discovery,
  fetch,
}: {
  discovery: DiscoveryApi;
  fetch: FetchApi;
}): StrataClient {
  return new StrataClient({
    baseUrl: () => discovery.getBaseUrl('strata'),
    fetch: (url, init) => fetch.fetch(url, init),
  });
}
