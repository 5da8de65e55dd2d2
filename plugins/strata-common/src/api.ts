import type { Json } from './json';
import type { PlanSummary } from './plan/planView';
import type { Diagnostic, Phase } from './protocol';
import type { Engine } from './spec/fields';
import type { LayerStatus, RunStatus } from './statuses';

/** The channel of the signal that says "something changed". It carries nothing else. */
export const SIGNAL_CHANNEL = 'strata:changed';

export interface Page<T> {
  items: T[];
  totalItems: number;
  pageInfo: { nextCursor?: string };
}

/** Whether the caller may do something now and, if not, why. */
export type Allowance = { allowed: true } | { allowed: false; reason: string };

export interface LayerKey {
  project: string;
  name: string;
}

export interface CommitInfo {
  sha: string;
  author: string;
  subject: string;
}

export interface LayerListItem extends LayerKey {
  status: LayerStatus;
  reason: string;
  repository: string;
  path: string;
  owner: string;
  updatedAt: string;
  /** The run that the status is about. */
  run?: {
    id: string;
    number: number;
    status: RunStatus;
    summary?: PlanSummary;
  };
}

export interface LayerList extends Page<LayerListItem> {
  /** Of the layers that match every filter but `status`. */
  counts: Record<LayerStatus, number>;
}

export interface LayerQuery {
  limit?: number;
  cursor?: string;
  status?: LayerStatus;
  q?: string;
  /** Layers tied to any of these: an entity reference, a `project/name` or a project. */
  related?: string[];
}

/** Asked when a plan starts from empty state, although the resources may exist. */
export interface StateQuestion {
  question: string;
  /** Removed layers whose state this one may take over. */
  candidates: { layer: string; path: string; resources: number }[];
}

export interface Layer extends LayerListItem {
  source: 'git' | 'api';
  removed: boolean;
  ref?: string;
  commit?: CommitInfo;
  engine: Engine;
  system?: string;
  entity?: string;
  /** Names only: the code may mark any of the values sensitive. */
  variables: string[];
  stateQuestion?: StateQuestion;
  actions: { plan: Allowance; manage: Allowance };
}

export interface RunTrigger {
  kind: 'new-layer' | 'commit' | 'spec' | 'request' | 'state';
  by?: string;
}

export interface Approval {
  by: string;
  at: string;
  planDigest: string;
}

export const RUN_ACTIONS = [
  'approve',
  'discard',
  'cancel',
  'acknowledge',
] as const;

export type RunAction = (typeof RUN_ACTIONS)[number];

export interface RunListItem {
  id: string;
  number: number;
  status: RunStatus;
  reason: string;
  commit: string;
  commitInfo: CommitInfo;
  trigger: RunTrigger;
  planDigest?: string;
  summary?: PlanSummary;
  createdAt: string;
  endedAt?: string;
}

export interface Run extends RunListItem {
  layer: LayerKey;
  ref: string;
  path: string;
  engine: Engine;
  engineVersion?: string;
  hasPlan: boolean;
  diagnostics: Diagnostic[];
  approvals: Approval[];
  jobs: { phase: Phase; startedAt?: string; endedAt?: string }[];
  /** The layer's newest run, if this is not it. */
  newerRunId?: string;
  /** Only the actions that fit the run's status. */
  actions: Partial<Record<RunAction, Allowance>>;
}

export interface LogPage {
  lines: string[];
  /** How many lines the log has up to the end of this page. */
  nextOffset: number;
  /** No further line will come. */
  complete: boolean;
}

export type Outputs = Record<string, { value?: Json; sensitive: boolean }>;

export interface StateVersion {
  version: number;
  kind: 'current' | 'recovery';
  serial: number;
  resources?: number;
  runId: string;
  createdAt: string;
}

export interface StateInfo extends Page<StateVersion> {
  /** Unknown until a plan has succeeded. */
  managed?: boolean;
  currentVersion?: number;
  /** The apply that may write the state, and whether it is known to have ended. */
  lock?: { runId: string; holderGone: boolean };
}

export interface Repository {
  url: string;
  project: string;
  fetchedAt?: string;
  problem?: string;
}
