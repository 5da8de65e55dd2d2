import { useParams } from 'react-router-dom';
import { Loaded } from '../common/Loaded';
import { useLive } from '../data/queries';
import { useLinks } from '../routes';
import { RunReview } from '../runs/RunReview';
import { Frame } from './Frame';

export function RunPage(): JSX.Element {
  const { id = '' } = useParams();
  const links = useLinks();
  const query = useLive(['run', id], api => api.getRun(id));
  const { layer, number } = query.data ?? {};
  return (
    <Frame
      title={layer ? `${layer.project}/${layer.name} #${number}` : 'Run'}
      breadcrumbs={[{ label: 'Layers', href: links.layers() }]}
    >
      <Loaded what="the run" query={query}>
        {run => <RunReview key={run.id} run={run} />}
      </Loaded>
    </Frame>
  );
}
