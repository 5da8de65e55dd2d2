import { Alert, Link } from '@backstage/ui';
import type {
  LayerKey,
  StateInfo,
  StateVersion,
} from '@strata/backstage-plugin-strata-common';
import { DataTable, MoreRows, type Column } from '../common/DataTable';
import { Empty, Panel } from '../common/Layout';
import { Loaded } from '../common/Loaded';
import { Pill } from '../common/Status';
import { Time } from '../common/Time';
import { useLivePages } from '../data/queries';
import { useLinks } from '../routes';

function Versions({ state }: { state: StateInfo }): JSX.Element {
  const links = useLinks();
  if (state.items.length === 0) {
    return state.managed === false ? (
      <Empty title="Kept in the layer's own backend">
        To have Strata keep it, declare no backend in the code.
      </Empty>
    ) : (
      <Empty title="No state yet">
        Approve a plan, and each version that its apply writes is kept here.
      </Empty>
    );
  }
  const columns: Column<StateVersion>[] = [
    {
      title: 'Version',
      cell: ({ version, kind }) => (
        <>
          {version}{' '}
          {version === state.currentVersion && (
            <Pill tone="positive">current</Pill>
          )}
          {kind === 'recovery' && (
            <Pill tone="warning">recovery candidate</Pill>
          )}
        </>
      ),
    },
    { title: 'Serial', cell: ({ serial }) => serial },
    { title: 'Resources', cell: ({ resources }) => resources },
    { title: 'Written', cell: ({ createdAt }) => <Time at={createdAt} /> },
    {
      title: 'By',
      cell: ({ runId }) => <Link href={links.run(runId)}>Open the run</Link>,
    },
  ];
  return (
    <DataTable
      label="State versions"
      columns={columns}
      rows={state.items}
      keyOf={({ version }) => version}
    />
  );
}

export function LayerState({ layer }: { layer: LayerKey }): JSX.Element {
  const links = useLinks();
  const query = useLivePages(
    ['state', layer.project, layer.name],
    (api, cursor) => api.getState(layer, { cursor, limit: 20 }),
  );
  const lock = query.data?.lock;
  return (
    <Panel title="State">
      {lock && (
        <Alert
          icon
          status={lock.holderGone ? 'danger' : 'info'}
          title={
            lock.holderGone
              ? 'Locked by an interrupted apply, until someone acknowledges it'
              : 'Locked by a running apply'
          }
          description={<Link href={links.run(lock.runId)}>Open the run</Link>}
        />
      )}
      <Loaded what="the state" query={query}>
        {state => <Versions state={state} />}
      </Loaded>
      <MoreRows query={query} />
    </Panel>
  );
}
