import type { ScmIntegrationRegistry } from '@backstage/integration';
import type { Identify } from '../access/caller';
import type { Controller } from '../controller/controller';
import type { Datastore } from '../datastore/datastore';

/** Brings layers up to date with their repository. */
export interface Syncs {
  /** Resolves once a fetch that began after this call has been recorded. */
  sync(repositoryId: string): Promise<void>;
  syncSoon(repositoryId: string): void;
}

/** What the routes that users call are made from. */
export interface RouteServices {
  controller: Controller;
  datastore: Datastore;
  identify: Identify;
  integrations: ScmIntegrationRegistry;
  syncs: Syncs;
}
