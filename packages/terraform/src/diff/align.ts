import type { Fold } from '@strata/backstage-plugin-strata-common';
import { diffArrays } from 'diff';

/** Alignment is quadratic in the number of edits, so it gives up past this many. */
const MAX_EDITS = 400;

/** Indexes into the old and the new sequence. */
export type Stretch =
  | { same: true; before: number; after: number }
  | { same: false; removed: number[]; added: number[] };

/**
 * For sequences that differ too much for a shortest edit script: one pass that
 * matches each item to its next occurrence, unless an item nearer by matches.
 */
function greedyMatches(before: string[], after: string[]): [number, number][] {
  const positions = (items: string[]): Map<string, number[]> => {
    const found = new Map<string, number[]>();
    for (let index = items.length - 1; index >= 0; index--) {
      const stack = found.get(items[index]) ?? [];
      found.set(items[index], stack);
      stack.push(index);
    }
    return found;
  };
  const distance = (stack: number[] = [], from: number): number => {
    while ((stack.at(-1) ?? from) < from) stack.pop();
    return (stack.at(-1) ?? Infinity) - from;
  };
  const [inBefore, inAfter] = [positions(before), positions(after)];
  const matches: [number, number][] = [];
  for (let old = 0, next = 0; old < before.length && next < after.length; ) {
    if (before[old] === after[next]) matches.push([old++, next++]);
    else if (
      distance(inAfter.get(before[old]), next) <
      distance(inBefore.get(after[next]), old)
    ) {
      next++;
    } else if (distance(inBefore.get(after[next]), old) === Infinity) next++;
    else old++;
  }
  return matches;
}

function findMatches(before: string[], after: string[]): [number, number][] {
  if (before.length === 0 || after.length === 0) return [];
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!parts) return greedyMatches(before, after);
  const matches: [number, number][] = [];
  let [old, next] = [0, 0];
  for (const { added, removed, count } of parts) {
    if (removed) old += count;
    else if (added) next += count;
    else for (let left = count; left > 0; left--) matches.push([old++, next++]);
  }
  return matches;
}

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, index) => from + index);
}

/** Splits two sequences into the items they share and the gaps between those. */
export function align(before: string[], after: string[]): Stretch[] {
  const stretches: Stretch[] = [];
  let [old, next] = [0, 0];
  const gapUpTo = (oldEnd: number, nextEnd: number): void => {
    if (oldEnd === old && nextEnd === next) return;
    stretches.push({
      same: false,
      removed: range(old, oldEnd),
      added: range(next, nextEnd),
    });
  };
  for (const [oldAt, nextAt] of findMatches(before, after)) {
    gapUpTo(oldAt, nextAt);
    stretches.push({ same: true, before: oldAt, after: nextAt });
    [old, next] = [oldAt + 1, nextAt + 1];
  }
  gapUpTo(before.length, after.length);
  return stretches;
}

/** Replaces unchanged items that are further than `context` from any change with their count. */
export function foldUnchanged<T extends { action: string }>(
  items: T[],
  context: number,
): (T | Fold)[] {
  const result: (T | Fold)[] = [];
  let fold: Fold | undefined;
  items.forEach((item, index) => {
    const nearby = items.slice(
      Math.max(0, index - context),
      index + context + 1,
    );
    if (nearby.some(other => other.action !== 'same')) {
      fold = undefined;
      result.push(item);
    } else if (fold) {
      fold.count++;
    } else {
      fold = { kind: 'fold', count: 1 };
      result.push(fold);
    }
  });
  return result;
}
