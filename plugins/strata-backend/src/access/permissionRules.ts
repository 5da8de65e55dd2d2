import type { PermissionCriteria } from '@backstage/plugin-permission-common';
import {
  createConditionExports,
  createPermissionResourceRef,
  createPermissionRule,
  isAndCriteria,
  isNotCriteria,
  isOrCriteria,
} from '@backstage/plugin-permission-node';
import { LAYER_RESOURCE_TYPE } from '@strata/backstage-plugin-strata-common';
import type { Knex } from 'knex';
import * as z from 'zod';

/** What a permission policy's conditions can ask about a layer. */
export interface LayerResource {
  project: string;
  owner: string | null;
}

export interface LayerFilter {
  column: keyof LayerResource;
  values: string[];
}

export const layerResourceRef = createPermissionResourceRef<
  LayerResource,
  LayerFilter
>().with({
  pluginId: 'strata',
  resourceType: LAYER_RESOURCE_TYPE,
});

const lowerCase = (values: string[]): string[] =>
  values.map(value => value.toLowerCase());

export const layerRules = {
  inProject: createPermissionRule({
    name: 'IN_PROJECT',
    description: 'The layer is in one of these projects',
    resourceRef: layerResourceRef,
    paramsSchema: z.object({ projects: z.array(z.string()) }),
    apply: (layer, { projects }) => projects.includes(layer.project),
    toQuery: ({ projects }) => ({ column: 'project', values: projects }),
  }),
  isLayerOwner: createPermissionRule({
    name: 'IS_LAYER_OWNER',
    description:
      "The layer's own owner field is one of these entity references",
    resourceRef: layerResourceRef,
    paramsSchema: z.object({ claims: z.array(z.string()) }),
    apply: (layer, { claims }) => lowerCase(claims).includes(layer.owner ?? ''),
    toQuery: ({ claims }) => ({ column: 'owner', values: lowerCase(claims) }),
  }),
};

/** For permission policies that narrow Strata's rights by condition. */
export const {
  conditions: strataConditions,
  createConditionalDecision: createStrataConditionalDecision,
} = createConditionExports({
  resourceRef: layerResourceRef,
  rules: layerRules,
});

export function whereCriteria(
  query: Knex.QueryBuilder,
  criteria: PermissionCriteria<LayerFilter>,
): void {
  if (isAndCriteria(criteria)) {
    for (const part of criteria.allOf)
      query.where(inner => whereCriteria(inner, part));
  } else if (isOrCriteria(criteria)) {
    for (const part of criteria.anyOf)
      query.orWhere(inner => whereCriteria(inner, part));
  } else if (isNotCriteria(criteria)) {
    query.whereNot(inner => whereCriteria(inner, criteria.not));
  } else {
    // Without the null test, negating this would drop the layers that have no owner.
    const column = `layers.${criteria.column}`;
    query.whereNotNull(column).whereIn(column, criteria.values);
  }
}
