/**
 * The plan view is all that a browser gets of a plan: the diff, computed once
 * and redacted, as plain data. Views are stored, so a change to these types
 * that old views do not satisfy needs a new version.
 */
export const PLAN_VIEW_VERSION = 1;

/** As in the engine's last line, a replacement also counts in `add` and `destroy`. */
export interface PlanSummary {
  add: number;
  change: number;
  destroy: number;
  replace: number;
  import: number;
  move: number;
  forget: number;
}

export type DiffAction = 'add' | 'remove' | 'change' | 'same';

export interface DiffEntry {
  key: string;
  node: DiffNode;
}

/** A run of unchanged list items or lines that is left out. */
export interface Fold {
  kind: 'fold';
  count: number;
}

export interface TextLine {
  kind: 'line';
  action: Exclude<DiffAction, 'change'>;
  text: string;
}

type DiffShape =
  /** `before` and `after` are JSON text. An unchanged value has only `after`. */
  | { kind: 'value'; before?: string; after?: string }
  | {
      kind: 'sensitive';
      unknown?: true;
      marking?: 'added' | 'removed';
      /** Hidden because it equals a secret, not because the engine marks it. */
      isCopy?: true;
    }
  /** Known after apply. `before` is the old value, as a removal. */
  | { kind: 'unknown'; before?: DiffNode }
  /** `identity` is a hash of the unchanged members, for a changed object that has no name of its own. */
  | {
      kind: 'object';
      entries: DiffEntry[];
      unchanged: number;
      identity?: string;
    }
  | { kind: 'list'; items: (DiffNode | Fold)[]; reordered?: true }
  | { kind: 'text'; lines: (TextLine | Fold)[] }
  /** A string that holds JSON. */
  | { kind: 'json'; value: DiffNode; formattingOnly?: true }
  /** A value whose type changes. */
  | { kind: 'retyped'; before: DiffNode; after: DiffNode }
  /** A value nested too deeply to show. */
  | { kind: 'cut' };

export type DiffNode = DiffShape & {
  action: DiffAction;
  forcesReplacement?: true;
};

export type ResourceAction =
  | 'delete'
  | 'replace'
  | 'forget'
  | 'create-and-forget'
  | 'unrecognised'
  | 'update'
  | 'create'
  | 'read'
  /** Only moved or imported. */
  | 'none';

export interface ResourceChange {
  address: string;
  module?: string;
  type: string;
  action: ResourceAction;
  /** For a replacement: the new object is made before the old one goes. */
  createsFirst?: true;
  /** The key of an object left over from an unfinished replacement. */
  deposed?: string;
  movedFrom?: string;
  /** `id` is the import's id, or its identity as JSON. */
  imported?: { id?: string };
  /** Tells apart resources whose addresses look alike once a secret in them is hidden. */
  ordinal?: number;
  /** A copy of a secret is hidden in the address or the change, so what looks the same may not be. */
  opaque?: true;
  /** Why the engine chose the action, in words. */
  cause?: string;
  /** The attributes that force a replacement. */
  forcedBy?: string[];
  diff: DiffNode;
  /**
   * Equal for resources to which the same is done, whatever their addresses and
   * unchanged attributes. Hidden values are not compared.
   */
  fingerprint: string;
}

export interface DriftChange extends ResourceChange {
  /** Whether something in the plan depends on what drifted. */
  relevant: boolean;
}

export interface CheckResult {
  address: string;
  status: 'pass' | 'fail' | 'error' | 'unknown';
  problems: string[];
}

export interface PlanView {
  version: typeof PLAN_VIEW_VERSION;
  engineVersion?: string;
  hasChanges: boolean;
  /** The plan is partial, and can never be applied. */
  errored: boolean;
  /** Applying changes no object, and only records the drift in the state. */
  refreshOnly: boolean;
  summary: PlanSummary;
  /** The most destructive first. */
  resources: ResourceChange[];
  outputs: DiffEntry[];
  /** Terraform's actions that applying invokes, with their arguments. */
  invocations: DiffEntry[];
  drift: DriftChange[];
  checks: CheckResult[];
  /** What else a reviewer must know about the plan as a whole. */
  notices: string[];
}

/** Such as "2 to add, 1 to destroy". */
export function describeSummary(summary: PlanSummary): string {
  return (
    (['import', 'add', 'change', 'destroy', 'move', 'forget'] as const)
      .filter(verb => summary[verb] > 0)
      .map(verb => `${summary[verb]} to ${verb}`)
      .join(', ') || 'no resource changes'
  );
}
