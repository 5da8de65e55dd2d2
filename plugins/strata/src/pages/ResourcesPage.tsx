import { ResourceSearch } from '../resources/ResourceSearch';
import { SectionFrame } from './Frame';

export function ResourcesPage(): JSX.Element {
  return (
    <SectionFrame section="resources" title="Which layer manages it?">
      <ResourceSearch />
    </SectionFrame>
  );
}
