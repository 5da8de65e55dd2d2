import { Code, Empty } from '../common/Layout';

export function NoLayers(): JSX.Element {
  return (
    <Empty title="No layers that you can see">
      Name this entity in a layer's <Code>entity</Code> field, or ask the
      project's owner for the view right.
    </Empty>
  );
}
