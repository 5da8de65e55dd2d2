import { Link } from '@backstage/ui';
import {
  count,
  layerKeyText,
  type LayerKey,
  type ManagedResource,
} from '@strata/backstage-plugin-strata-common';
import styles from '../common/common.module.css';
import { DataTable, MoreRows, type Column } from '../common/DataTable';
import { Code, Empty, Muted, Panel } from '../common/Layout';
import { Loaded } from '../common/Loaded';
import { UrlSearch } from '../common/UrlSearch';
import { useUrlState } from '../common/useUrlState';
import { useLivePages } from '../data/queries';
import { useLinks } from '../routes';

/** The resources of one layer, or of all that the user can see. */
export function ResourceSearch({ layer }: { layer?: LayerKey }): JSX.Element {
  const links = useLinks();
  const filter = {
    q: useUrlState().get('q'),
    layer: layer && layerKeyText(layer),
  };
  const query = useLivePages(['resources', filter], (api, cursor) =>
    api.listResources({ ...filter, cursor }),
  );
  const columns: Column<ManagedResource>[] = [
    { title: 'Address', cell: ({ address }) => <Code>{address}</Code> },
    {
      title: 'Known as',
      cell: ({ identifiers }) =>
        identifiers.map(identifier => (
          <div key={identifier}>
            <Code>{identifier}</Code>
          </div>
        )),
    },
  ];
  if (!layer) {
    columns.push({
      title: 'Layer',
      width: '25%',
      cell: found => (
        <Link href={links.layer(found.layer)}>{layerKeyText(found.layer)}</Link>
      ),
    });
  }
  return (
    <Panel>
      <div className={styles.row} role="search" aria-label="Resources">
        <UrlSearch
          label="Search resources"
          placeholder="Name, id, ARN or address"
        />
        <span role="status">
          {query.data && (
            <Muted>{count(query.data.totalItems, 'resource')}</Muted>
          )}
        </span>
      </div>
      <Loaded what="the resources" query={query}>
        {({ items }) => {
          if (items.length > 0)
            return (
              <DataTable
                label="Resources"
                columns={columns}
                rows={items}
                keyOf={(_, index) => index}
              />
            );
          return filter.q ? (
            <Empty title="No resource matches">
              Try part of its name or id. Sensitive values, and layers that you
              may not see, are not searched.
            </Empty>
          ) : (
            <Empty title="No resources yet">
              Approve a plan, and what it creates is listed here.
            </Empty>
          );
        }}
      </Loaded>
      <MoreRows query={query} />
    </Panel>
  );
}
