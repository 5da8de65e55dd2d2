import { layerKeyText } from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import { MoreRows } from '../common/DataTable';
import { Code, Empty, Panel } from '../common/Layout';
import { Loaded } from '../common/Loaded';
import { useUrlState } from '../common/useUrlState';
import { useLivePages } from '../data/queries';
import { BulkActions } from '../layers/BulkActions';
import { isFiltered, LayerFilters, layerQueryOf } from '../layers/LayerFilters';
import { LayerTable } from '../layers/LayerTable';
import { RepositoryProblems } from '../layers/RepositoryProblems';
import { StatusBar } from '../layers/StatusBar';
import { SectionFrame } from './Frame';

function NoLayers({ filtered }: { filtered: boolean }): JSX.Element {
  return filtered ? (
    <Empty title="No layer matches">
      Change the search, or clear the filters.
    </Empty>
  ) : (
    <Empty title="There are no layers that you can see">
      List a repository's root modules in its <Code>strata.yaml</Code>, and add
      the repository to a project in <Code>app-config.yaml</Code>. If that is
      done, ask the project's owner for the view right.
    </Empty>
  );
}

export function LayersPage(): JSX.Element {
  const url = useUrlState();
  const filter = layerQueryOf(url);
  const query = useLivePages(['layers', filter], (api, cursor) =>
    api.listLayers({ ...filter, cursor }),
  );
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  // A layer that a filter has hidden is not acted on.
  const selected =
    query.data?.items.map(layerKeyText).filter(key => ticked.has(key)) ?? [];

  return (
    <SectionFrame section="layers" title="Layers">
      <RepositoryProblems />
      <Panel>
        <LayerFilters />
        <Loaded what="the layers" query={query}>
          {({ items, counts }) => (
            <>
              {(items.length > 0 || filter.status) && (
                <StatusBar
                  counts={counts}
                  selected={filter.status}
                  onSelect={status => url.set({ status })}
                />
              )}
              {items.length > 0 ? (
                <LayerTable
                  layers={items}
                  selection={{ keys: ticked, onChange: setTicked }}
                />
              ) : (
                <NoLayers filtered={isFiltered(url)} />
              )}
            </>
          )}
        </Loaded>
        <MoreRows query={query} />
        <BulkActions selected={selected} onDone={() => setTicked(new Set())} />
      </Panel>
    </SectionFrame>
  );
}
