/** The namespace and type of the `Resource` entities that stand for layers. */
export const LAYER_ENTITY_NAMESPACE = 'strata';
export const LAYER_ENTITY_TYPE = 'terraform-layer';

/** Ties an entity to layers: `project/name`, separated by commas. */
export const LAYERS_ANNOTATION = 'strata.io/layers';

/** Ties an entity to all layers of a project. */
export const PROJECT_ANNOTATION = 'strata.io/project';

/** The event that tells the catalog module to read the layers again. */
export const CATALOG_TOPIC = 'strata.catalog';

/** All that the catalog learns of a layer. */
export interface CatalogLayer {
  project: string;
  name: string;
  owner: string;
  system?: string;
  entity?: string;
}
