import {
  visible,
  type LayerKey,
  type Outputs,
} from '@strata/backstage-plugin-strata-common';
import { DataTable, type Column } from '../common/DataTable';
import { Code, Empty, Muted, Panel } from '../common/Layout';
import { Loaded } from '../common/Loaded';
import { useLive } from '../data/queries';

const COLUMNS: Column<[string, Outputs[string]]>[] = [
  { title: 'Name', width: '30%', cell: ([name]) => <Code>{name}</Code> },
  {
    title: 'Value',
    cell: ([, { value, sensitive }]) =>
      sensitive ? (
        <Muted>Sensitive, and never shown</Muted>
      ) : (
        <Code>
          {visible(
            typeof value === 'string' ? value : JSON.stringify(value, null, 2),
          )}
        </Code>
      ),
  },
];

export function LayerOutputs({ layer }: { layer: LayerKey }): JSX.Element {
  const query = useLive(['outputs', layer.project, layer.name], api =>
    api.getOutputs(layer),
  );
  return (
    <Panel title="Outputs">
      <Loaded what="the outputs" query={query}>
        {outputs =>
          Object.keys(outputs).length > 0 ? (
            <DataTable
              label="Outputs"
              columns={COLUMNS}
              rows={Object.entries(outputs)}
              keyOf={([name]) => name}
            />
          ) : (
            <Empty title="No outputs">
              Those that the root module declares appear here after an apply.
            </Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}
