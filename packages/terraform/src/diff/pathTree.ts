import type { Path } from '../plan/planJson';

/** Paths by their steps, so that following one costs the same however many there are. */
export interface PathTree {
  ends: boolean;
  children: Map<string, PathTree>;
}

export function toPathTree(paths: Path[]): PathTree | undefined {
  const root: PathTree = { ends: false, children: new Map() };
  for (const path of paths) {
    let node = root;
    // An index may arrive as a number or as a string.
    for (const step of path.map(String)) {
      const next = node.children.get(step) ?? {
        ends: false,
        children: new Map(),
      };
      node.children.set(step, next);
      node = next;
    }
    node.ends = true;
  }
  return paths.length > 0 ? root : undefined;
}
