import { isJsonObject } from '@strata/backstage-plugin-strata-common';
import { align } from './align';
import { child, marksAny, signature, type Side } from './masks';

/** An old list item and the new one that it becomes. Either may be missing. */
export interface ItemPair {
  before?: number;
  after?: number;
}

function itemsOf(side: Side): Side[] {
  return Array.isArray(side.value)
    ? side.value.map((_, index) => child(side, index))
    : [];
}

/** Whether the two read better as one changed item than as a removal and an addition. */
function areRelated(before: Side, after: Side): boolean {
  const [old, next] = [before.value, after.value];
  if (
    after.unknown === true ||
    before.sensitive === true ||
    after.sensitive === true
  ) {
    return true;
  }
  if (typeof old === 'string' && typeof next === 'string') {
    const lines = new Set(old.split('\n'));
    return next.split('\n').some(line => line.trim() !== '' && lines.has(line));
  }
  return (
    (isJsonObject(old) && isJsonObject(next)) ||
    (Array.isArray(old) && Array.isArray(next))
  );
}

/** Decides which items of two lists stand for each other. */
export function pairItems(
  before: Side,
  after: Side,
): { pairs: ItemPair[]; reordered: boolean } {
  const [old, next] = [itemsOf(before), itemsOf(after)];
  if (old.length === 0 || next.length === 0) {
    const pairs = [
      ...old.map((_, index) => ({ before: index })),
      ...next.map((_, index) => ({ after: index })),
    ];
    return { pairs, reordered: false };
  }

  const oldKeys = old.map(item => signature(item.value));
  // An unknown item is null in the plan, and must not match a real null.
  const nextKeys = next.map(
    item => (marksAny(item.unknown) ? '?' : '') + signature(item.value),
  );
  const stretches = align(oldKeys, nextKeys);
  const reordered =
    stretches.some(stretch => !stretch.same) &&
    oldKeys.toSorted().join('\n') === nextKeys.toSorted().join('\n');

  const pairs = stretches.flatMap((stretch): ItemPair[] => {
    if (stretch.same) return [stretch];
    const { removed, added } = stretch;
    let paired = 0;
    while (
      !reordered &&
      paired < Math.min(removed.length, added.length) &&
      areRelated(old[removed[paired]], next[added[paired]])
    ) {
      paired++;
    }
    return [
      ...removed
        .slice(0, paired)
        .map((index, at) => ({ before: index, after: added[at] })),
      ...removed.slice(paired).map(index => ({ before: index })),
      ...added.slice(paired).map(index => ({ after: index })),
    ];
  });
  return { pairs, reordered };
}
