import type { DiffEntry, DiffNode, PlanView, ResourceChange } from './planView';

/** What a diff does, without what merely surrounds it: unchanged values, and old ones that become unknown. */
export function essence(node: DiffNode): unknown {
  if (node.action === 'same') return null;
  const { kind, action, forcesReplacement } = node;
  const shape = [kind, action, forcesReplacement];
  switch (node.kind) {
    case 'object':
      return [
        shape,
        node.identity,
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
  /** The names of the other parts that differ, such as `outputs`. */
  otherParts: string[];
}

/** One address can appear more than once, with a deposed object. */
export function resourceKey({
  address,
  deposed,
  ordinal,
}: ResourceChange): string {
  return `${address}${ordinal ? ` (${ordinal})` : ''}${
    deposed ? ` (deposed ${deposed})` : ''
  }`;
}

/** All that a reviewer weighs beside the resources, as comparable text by name. */
export function otherPartsOf(view: PlanView): Record<string, string> {
  const entries = (list: DiffEntry[]): unknown =>
    list.map(({ key, node }) => [key, essence(node)]);
  return {
    outputs: JSON.stringify(entries(view.outputs)),
    'invoked actions': JSON.stringify(entries(view.invocations)),
    'failed checks': JSON.stringify(
      view.checks.filter(
        ({ status }) => status === 'fail' || status === 'error',
      ),
    ),
    drift: JSON.stringify(
      view.drift
        .filter(({ relevant }) => relevant)
        .map(drift => [drift.address, drift.fingerprint]),
    ),
    notices: JSON.stringify(view.notices),
  };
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
  const [oldParts, newParts] = [before, after].map(otherPartsOf);
  return {
    novelty,
    earlier,
    counts,
    dropped: before.resources.filter(
      resource => !kept.has(resourceKey(resource)),
    ),
    otherParts: Object.keys(newParts).filter(
      name => newParts[name] !== oldParts[name],
    ),
  };
}
