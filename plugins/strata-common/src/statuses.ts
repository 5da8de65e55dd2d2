/** Every layer has exactly one of these. The order is that of the status bar. */
export const LAYER_STATUSES = [
  'needs-approval',
  'failed',
  'drifted',
  'running',
  'waiting',
  'in-sync',
  'suspended',
] as const;

export type LayerStatus = (typeof LAYER_STATUSES)[number];

export const OPEN_RUN_STATUSES = [
  'queued',
  'planning',
  'checking',
  'needs-approval',
  'approved',
  'applying',
] as const;

export type OpenRunStatus = (typeof OPEN_RUN_STATUSES)[number];

export type EndedRunStatus =
  | 'applied'
  | 'no-changes'
  | 'planned'
  | 'failed'
  | 'cancelled'
  | 'discarded'
  | 'superseded'
  | 'interrupted';

export type RunStatus = OpenRunStatus | EndedRunStatus;

export function isOpenRunStatus(status: RunStatus): status is OpenRunStatus {
  return OPEN_RUN_STATUSES.some(open => open === status);
}
