import { useEntity } from '@backstage/plugin-catalog-react';
import type {
  LayerList,
  LayerQuery,
} from '@strata/backstage-plugin-strata-common';
import { useLivePages, type PagedQuery } from '../data/queries';
import { tiesOf } from './ties';

export function useEntityLayers(query: LayerQuery): PagedQuery<LayerList> {
  const related = tiesOf(useEntity().entity);
  return useLivePages(['layers', related, query], (api, cursor) =>
    api.listLayers({ ...query, related, cursor }),
  );
}
