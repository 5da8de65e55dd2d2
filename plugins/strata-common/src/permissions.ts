import {
  createPermission,
  type PermissionAttributes,
  type ResourcePermission,
} from '@backstage/plugin-permission-common';

export const RIGHTS = ['view', 'plan', 'approve', 'manage'] as const;

export type Right = (typeof RIGHTS)[number];

export const LAYER_RESOURCE_TYPE = 'strata-layer';

export type LayerPermission = ResourcePermission<typeof LAYER_RESOURCE_TYPE>;

function layerPermission(
  right: Right,
  action: PermissionAttributes['action'],
): LayerPermission {
  return createPermission({
    name: `strata.layer.${right}`,
    attributes: { action },
    resourceType: LAYER_RESOURCE_TYPE,
  });
}

/**
 * A permission policy can take these away from someone who has the right in
 * Strata's configuration. It cannot give them to anyone else.
 */
export const strataPermissions: Record<Right, LayerPermission> = {
  view: layerPermission('view', 'read'),
  plan: layerPermission('plan', 'create'),
  approve: layerPermission('approve', 'update'),
  manage: layerPermission('manage', 'update'),
};
