import { SearchField } from '@backstage/ui';
import { LAYER_STATUSES } from '@strata/backstage-plugin-strata-common';
import { useSearchParams } from 'react-router-dom';
import { MoreRows } from '../common/DataTable';
import { Code, Empty, Panel } from '../common/Layout';
import { Loaded } from '../common/Loaded';
import { useLivePages } from '../data/queries';
import { LayerTable } from '../layers/LayerTable';
import { RepositoryProblems } from '../layers/RepositoryProblems';
import { StatusBar } from '../layers/StatusBar';
import { Frame } from './Frame';

export function LayersPage(): JSX.Element {
  const [parameters, setParameters] = useSearchParams();
  const q = parameters.get('q') ?? '';
  const status = LAYER_STATUSES.find(
    known => known === parameters.get('status'),
  );
  const filter = (name: string, value?: string): void => {
    const next = new URLSearchParams(parameters);
    if (value) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true });
  };
  const query = useLivePages(['layers', q, status], (api, cursor) =>
    api.listLayers({ q, status, cursor }),
  );

  return (
    <Frame
      title="Layers"
      customActions={
        <SearchField
          aria-label="Search layers"
          placeholder="Search"
          defaultValue={q}
          onChange={text => filter('q', text)}
        />
      }
    >
      <RepositoryProblems />
      <Panel>
        <Loaded what="the layers" query={query}>
          {({ items, counts }) => (
            <>
              {(items.length > 0 || status) && (
                <StatusBar
                  counts={counts}
                  selected={status}
                  onSelect={next => filter('status', next)}
                />
              )}
              {items.length > 0 && <LayerTable layers={items} />}
              {items.length === 0 &&
                (q || status ? (
                  <Empty title="No layer matches">
                    Change the search, or clear the status filter.
                  </Empty>
                ) : (
                  <Empty title="There are no layers that you can see">
                    List a repository's root modules in its{' '}
                    <Code>strata.yaml</Code>, and add the repository to a
                    project in <Code>app-config.yaml</Code>. If that is done,
                    ask the project's owner for the view right.
                  </Empty>
                ))}
            </>
          )}
        </Loaded>
        <MoreRows query={query} />
      </Panel>
    </Frame>
  );
}
