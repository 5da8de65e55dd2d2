import { stringifyEntityRef, type Entity } from '@backstage/catalog-model';
import type {
  EntityProvider,
  EntityProviderConnection,
} from '@backstage/plugin-catalog-node';
import type {
  CatalogLayer,
  Page,
} from '@strata/backstage-plugin-strata-common';
import { chunk } from 'lodash';
import { LOCATION, toEntity } from './layerEntity';

/** Each mutation is one transaction in the catalog's database. */
const DELTA_SIZE = 100;

export interface LayerProviderSources {
  listLayers(cursor?: string): Promise<Page<CatalogLayer>>;
  /** The references of the layer entities that the catalog has. */
  listPublished(): Promise<string[]>;
}

/** Keeps one Resource entity for each layer, by sending the catalog only what differs. */
export class LayerProvider implements EntityProvider {
  #connection?: EntityProviderConnection;
  /** What the catalog has been sent, as JSON by reference. */
  readonly #sent = new Map<string, string>();
  #hasPublished = false;
  #queue: Promise<void> = Promise.resolve();
  #waiting?: Promise<void>;

  constructor(private readonly sources: LayerProviderSources) {}

  getProviderName(): string {
    return 'strata-layers';
  }

  async connect(connection: EntityProviderConnection): Promise<void> {
    this.#connection = connection;
  }

  /** Calls that arrive during a refresh share the next one. */
  refresh(): Promise<void> {
    const run = (): Promise<void> => {
      this.#waiting = undefined;
      return this.#publish();
    };
    this.#waiting ??= this.#queue.then(run, run);
    this.#queue = this.#waiting;
    return this.#waiting;
  }

  async #publish(): Promise<void> {
    const connection = this.#connection;
    if (!connection) return;
    // Layers can go while this replica is down, so at first the catalog itself says what it has.
    const published = this.#hasPublished
      ? []
      : await this.sources.listPublished();
    const wanted = new Map<string, Entity>();
    let cursor: string | undefined;
    do {
      const page = await this.sources.listLayers(cursor);
      for (const entity of page.items.map(toEntity))
        wanted.set(stringifyEntityRef(entity), entity);
      cursor = page.pageInfo.nextCursor;
    } while (cursor);

    const changed = [...wanted].filter(
      ([ref, entity]) => this.#sent.get(ref) !== JSON.stringify(entity),
    );
    for (const batch of chunk(changed, DELTA_SIZE)) {
      const added = batch.map(([, entity]) => ({
        entity,
        locationKey: LOCATION,
      }));
      await connection.applyMutation({ type: 'delta', added, removed: [] });
      for (const [ref, entity] of batch)
        this.#sent.set(ref, JSON.stringify(entity));
    }
    const gone = [...new Set([...published, ...this.#sent.keys()])].filter(
      ref => !wanted.has(ref),
    );
    for (const batch of chunk(gone, DELTA_SIZE)) {
      const removed = batch.map(entityRef => ({
        entityRef,
        locationKey: LOCATION,
      }));
      await connection.applyMutation({ type: 'delta', added: [], removed });
      for (const ref of batch) this.#sent.delete(ref);
    }
    this.#hasPublished = true;
  }
}
