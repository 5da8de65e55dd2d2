import type { DiffNode, PlanView, ResourceChange } from './planView';

/** What a diff does, without what merely surrounds it: unchanged values, and old ones that become unknown. */
export function essence(node: DiffNode): unknown {
  if (node.action === 'same') return null;
  const { kind, action, forcesReplacement } = node;
  const shape = [kind, action, forcesReplacement];
  switch (node.kind) {
    case 'object':
      return [
        shape,
        node.entries
          .filter(entry => entry.node.action !== 'same')
          .map(entry => [entry.key, essence(entry.node)]),
      ];
    case 'list':
      return [
        shape,
        node.items.map(item =>
          item.kind === 'fold' ? item.count : essence(item),
        ),
      ];
    case 'json':
      return [shape, essence(node.value)];
    case 'retyped':
      return [shape, essence(node.before), essence(node.after)];
    case 'unknown':
      return shape;
    default:
      return node;
  }
}

export type Novelty = 'new' | 'different' | 'same';

/** How a plan differs from the one that it superseded. */
export interface PlanComparison {
  novelty(resource: ResourceChange): Novelty;
  /** What the earlier plan did to the same resource. */
  earlier(resource: ResourceChange): ResourceChange | undefined;
  counts: Record<Novelty, number>;
  /** What the earlier plan did and this one does not. */
  dropped: ResourceChange[];
  outputsDiffer: boolean;
}

/** One address can appear more than once, with a deposed object. */
export function resourceKey({ address, deposed }: ResourceChange): string {
  return deposed ? `${address} (deposed ${deposed})` : address;
}

export function comparePlans(
  before: PlanView,
  after: PlanView,
): PlanComparison {
  const old = new Map(
    before.resources.map(resource => [resourceKey(resource), resource]),
  );
  const earlier = (resource: ResourceChange): ResourceChange | undefined =>
    old.get(resourceKey(resource));
  const novelty = (resource: ResourceChange): Novelty => {
    const fingerprint = earlier(resource)?.fingerprint;
    if (fingerprint === undefined) return 'new';
    return fingerprint === resource.fingerprint ? 'same' : 'different';
  };
  const counts = { new: 0, different: 0, same: 0 };
  for (const resource of after.resources) counts[novelty(resource)]++;
  const kept = new Set(after.resources.map(resourceKey));
  const [oldOutputs, newOutputs] = [before, after].map(({ outputs }) =>
    JSON.stringify(outputs.map(({ key, node }) => [key, essence(node)])),
  );
  return {
    novelty,
    earlier,
    counts,
    dropped: before.resources.filter(
      resource => !kept.has(resourceKey(resource)),
    ),
    outputsDiffer: oldOutputs !== newOutputs,
  };
}
