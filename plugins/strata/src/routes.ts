import {
  createRouteRef,
  createSubRouteRef,
  useRouteRef,
} from '@backstage/core-plugin-api';
import type { LayerKey } from '@strata/backstage-plugin-strata-common';

export const rootRouteRef = createRouteRef({ id: 'strata' });

export const layerRouteRef = createSubRouteRef({
  id: 'strata:layer',
  parent: rootRouteRef,
  path: '/layers/:project/:name',
});

export const runRouteRef = createSubRouteRef({
  id: 'strata:run',
  parent: rootRouteRef,
  path: '/runs/:id',
});

export interface Links {
  layers(): string;
  layer(key: LayerKey): string;
  run(id: string): string;
  /** @param resource - A `resourceKey`. */
  change(runId: string, resource: string): string;
  inbox(): string;
  resources(): string;
}

export function useLinks(): Links {
  const [layers, layer, run] = [
    useRouteRef(rootRouteRef),
    useRouteRef(layerRouteRef),
    useRouteRef(runRouteRef),
  ];
  return {
    layers,
    layer: ({ project, name }) => layer({ project, name }),
    run: id => run({ id }),
    change: (id, resource) =>
      `${run({ id })}?${new URLSearchParams({ resource })}`,
    inbox: () => `${layers()}/inbox`,
    resources: () => `${layers()}/resources`,
  };
}
