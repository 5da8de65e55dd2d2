import type { ResourceChange } from './planView';

/** Instances of one resource to which the same is done. */
export interface ChangeGroup {
  /** The address, with `[*]` for the keys if there are several instances. */
  address: string;
  instances: ResourceChange[];
}

export interface PlanSection {
  destructive: boolean;
  /** Without instance keys. The root module is the empty string. */
  module: string;
  groups: ChangeGroup[];
}

/** An action that Strata does not know might destroy too. */
export function isDestructive({ action }: ResourceChange): boolean {
  return (
    action === 'delete' || action === 'replace' || action === 'unrecognised'
  );
}

/** A key can hold dots, brackets and quotes. */
const INSTANCE_KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g;

/**
 * Lays changes out for reading: all that destroys first, then the rest, each by
 * module. Within a module the plan's order, which is by danger, is kept.
 */
export function arrangeChanges(resources: ResourceChange[]): PlanSection[] {
  const sections = new Map<string, PlanSection>();
  const groups = new Map<string, ChangeGroup>();
  for (const resource of resources) {
    const pattern = resource.address.replace(INSTANCE_KEY, '[*]');
    const groupKey = `${resource.fingerprint} ${pattern}`;
    const twins = !resource.opaque && groups.get(groupKey);
    if (twins) {
      twins.instances.push(resource);
      twins.address = pattern;
      continue;
    }
    const destructive = isDestructive(resource);
    const module = resource.module?.replace(INSTANCE_KEY, '') ?? '';
    const sectionKey = `${destructive ? 0 : 1} ${module}`;
    const section = sections.get(sectionKey) ?? {
      destructive,
      module,
      groups: [],
    };
    const group = { address: resource.address, instances: [resource] };
    sections.set(sectionKey, section);
    if (!resource.opaque) groups.set(groupKey, group);
    section.groups.push(group);
  }
  return [...sections]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, section]) => section);
}
