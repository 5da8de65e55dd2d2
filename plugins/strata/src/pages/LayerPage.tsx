import { Tab, TabList, TabPanel, Tabs } from '@backstage/ui';
import { useParams, useSearchParams } from 'react-router-dom';
import { Loaded } from '../common/Loaded';
import { useLive } from '../data/queries';
import { LayerOutputs } from '../layers/LayerOutputs';
import { LayerState } from '../layers/LayerState';
import { LayerSummary } from '../layers/LayerSummary';
import { StateChoice } from '../layers/StateChoice';
import { useLinks } from '../routes';
import { RunHistory } from '../runs/RunHistory';
import { Frame } from './Frame';

const TABS = [
  { id: 'runs', label: 'Runs', Content: RunHistory },
  { id: 'outputs', label: 'Outputs', Content: LayerOutputs },
  { id: 'state', label: 'State', Content: LayerState },
];

export function LayerPage(): JSX.Element {
  const { project = '', name = '' } = useParams();
  const [parameters, setParameters] = useSearchParams();
  const links = useLinks();
  const query = useLive(['layer', project, name], api =>
    api.getLayer({ project, name }),
  );
  const tab = TABS.find(({ id }) => id === parameters.get('tab')) ?? TABS[0];
  return (
    <Frame
      title={`${project}/${name}`}
      breadcrumbs={[{ label: 'Layers', href: links.layers() }]}
    >
      <Loaded key={`${project}/${name}`} what="the layer" query={query}>
        {layer => (
          <>
            <LayerSummary layer={layer} />
            {layer.stateQuestion && (
              <StateChoice layer={layer} asked={layer.stateQuestion} />
            )}
            <Tabs
              selectedKey={tab.id}
              onSelectionChange={id =>
                setParameters({ tab: String(id) }, { replace: true })
              }
            >
              <TabList aria-label="About the layer">
                {TABS.map(({ id, label }) => (
                  <Tab key={id} id={id}>
                    {label}
                  </Tab>
                ))}
              </TabList>
              {TABS.map(({ id, Content }) => (
                <TabPanel key={id} id={id} style={{ paddingInline: 0 }}>
                  <Content layer={layer} />
                </TabPanel>
              ))}
            </Tabs>
          </>
        )}
      </Loaded>
    </Frame>
  );
}
