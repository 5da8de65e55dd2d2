import { createHash } from 'node:crypto';
import {
  ANNOTATION_LOCATION,
  ANNOTATION_ORIGIN_LOCATION,
  type Entity,
} from '@backstage/catalog-model';
import {
  LAYER_ENTITY_NAMESPACE,
  LAYER_ENTITY_TYPE,
  LAYERS_ANNOTATION,
  MAX_NAME_LENGTH,
  type CatalogLayer,
} from '@strata/backstage-plugin-strata-common';

export const LOCATION = 'strata:layers';

const HASH_LENGTH = 16;

/**
 * Neither name can hold a dot, so `project.name` is unique. A shortened name
 * has one dot more than that, and so cannot equal a full one.
 */
function entityName({ project, name }: CatalogLayer): string {
  const full = `${project}.${name}`;
  if (full.length <= MAX_NAME_LENGTH) return full;
  const hash = createHash('sha256')
    .update(full)
    .digest('hex')
    .slice(0, HASH_LENGTH);
  const start = (text: string, length: number): string =>
    text.slice(0, length).replace(/[-_]$/, '');
  return `${start(project, 15)}.${start(name, 30)}.${hash}`;
}

/** Every signed-in user can read this, so it holds no status, path or repository. */
export function toEntity(layer: CatalogLayer): Entity {
  const key = `${layer.project}/${layer.name}`;
  return {
    apiVersion: 'backstage.io/v1alpha1',
    kind: 'Resource',
    metadata: {
      namespace: LAYER_ENTITY_NAMESPACE,
      name: entityName(layer),
      title: key,
      annotations: {
        [ANNOTATION_LOCATION]: LOCATION,
        [ANNOTATION_ORIGIN_LOCATION]: LOCATION,
        [LAYERS_ANNOTATION]: key,
      },
    },
    spec: {
      type: LAYER_ENTITY_TYPE,
      owner: layer.owner,
      ...(layer.system && { system: layer.system }),
      ...(layer.entity && { dependencyOf: [layer.entity] }),
    },
  };
}
