import { stringifyEntityRef, type Entity } from '@backstage/catalog-model';
import {
  LAYER_ENTITY_NAMESPACE,
  LAYERS_ANNOTATION,
  PROJECT_ANNOTATION,
} from '@strata/backstage-plugin-strata-common';

function annotated(entity: Entity): string[] {
  return [LAYERS_ANNOTATION, PROJECT_ANNOTATION].flatMap(
    name => entity.metadata.annotations?.[name]?.match(/[^\s,]+/g) ?? [],
  );
}

/** What layers can be related to the entity by. An annotation only points: it grants nothing. */
export function tiesOf(entity: Entity): string[] {
  return [stringifyEntityRef(entity), ...annotated(entity)];
}

/** Whether the entity is a layer, is annotated with layers, or is the owner, system or `entity` of one. */
export function isStrataAvailable(entity: Entity): boolean {
  const hasLayer = entity.relations?.some(({ targetRef }) =>
    targetRef.startsWith(`resource:${LAYER_ENTITY_NAMESPACE}/`),
  );
  return Boolean(hasLayer) || annotated(entity).length > 0;
}
