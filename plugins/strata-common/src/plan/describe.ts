import { count } from '../text';
import type {
  CheckResult,
  DiffAction,
  PlanSummary,
  PlanView,
  ResourceAction,
  ResourceChange,
} from './planView';

// The words of a plan, for every renderer.

export type Tone =
  | 'positive'
  | 'negative'
  | 'warning'
  | 'info'
  | 'accent'
  | 'neutral';

export interface Label {
  symbol: string;
  word: string;
  tone: Tone;
}

export type ChangeKind = Exclude<ResourceAction, 'none'> | 'import' | 'move';

/** In the order of danger. */
export const CHANGE_LABELS: Record<ChangeKind, Label> = {
  delete: { symbol: '−', word: 'destroy', tone: 'negative' },
  replace: { symbol: '±', word: 'replace', tone: 'negative' },
  unrecognised: { symbol: '?', word: 'unrecognised', tone: 'negative' },
  'create-and-forget': {
    symbol: '+',
    word: 'create and forget',
    tone: 'accent',
  },
  forget: { symbol: '·', word: 'forget', tone: 'accent' },
  update: { symbol: '~', word: 'update', tone: 'warning' },
  create: { symbol: '+', word: 'create', tone: 'positive' },
  import: { symbol: '←', word: 'import', tone: 'info' },
  move: { symbol: '→', word: 'move', tone: 'info' },
  read: { symbol: '⇐', word: 'read', tone: 'info' },
};

/** All that is done to a resource, the main thing first. */
export function kindsOf({
  action,
  imported,
  movedFrom,
}: ResourceChange): ChangeKind[] {
  const kinds: ChangeKind[] = action === 'none' ? [] : [action];
  if (imported) kinds.push('import');
  if (movedFrom) kinds.push('move');
  return kinds;
}

export function changeLabel(resource: ResourceChange): Label {
  return CHANGE_LABELS[kindsOf(resource)[0] ?? 'move'];
}

/** Drift has happened already, so it is in the past tense. */
export function driftLabel({ action }: ResourceChange): Label {
  if (action === 'delete')
    return { symbol: '−', word: 'was deleted', tone: 'accent' };
  return action === 'none'
    ? { symbol: '→', word: 'has moved', tone: 'accent' }
    : { symbol: '~', word: 'has changed', tone: 'accent' };
}

/** Unlike the engine's sentence, this counts a replacement once. */
export function countsOf(summary: PlanSummary): [ChangeKind, number][] {
  const counts: [ChangeKind, number][] = [
    ['delete', summary.destroy - summary.replace],
    ['replace', summary.replace],
    ['forget', summary.forget],
    ['update', summary.change],
    ['create', summary.add - summary.replace],
    ['import', summary.import],
    ['move', summary.move],
  ];
  return counts.filter(([, amount]) => amount > 0);
}

/** Why the action is taken and what it entails, as sentences. */
export function notesOn(resource: ResourceChange): string {
  const {
    action,
    cause,
    forcedBy,
    createsFirst,
    movedFrom,
    imported,
    deposed,
  } = resource;
  return [
    cause,
    forcedBy && `Forced by ${forcedBy.join(', ')}`,
    action === 'replace' &&
      (createsFirst
        ? 'The new one is made first'
        : 'The old one is destroyed first'),
    action.endsWith('forget') &&
      'The existing object leaves the state, and is not destroyed',
    movedFrom && `Moved from ${movedFrom}`,
    imported && `Imported${imported.id ? ` from ${imported.id}` : ''}`,
    deposed && `This is the deposed object ${deposed}`,
  ]
    .flatMap(note => (note ? `${note}.` : []))
    .join(' ');
}

export const DIFF_LABELS: Record<DiffAction, Label> = {
  add: { symbol: '+', word: 'added', tone: 'positive' },
  remove: { symbol: '−', word: 'removed', tone: 'negative' },
  change: { symbol: '~', word: 'changed', tone: 'warning' },
  same: { symbol: '', word: '', tone: 'neutral' },
};

export const CHECK_LABELS: Record<CheckResult['status'], Label> = {
  fail: { symbol: '✗', word: 'failed', tone: 'negative' },
  error: { symbol: '!', word: 'could not be run', tone: 'negative' },
  unknown: { symbol: '?', word: 'known after apply', tone: 'neutral' },
  pass: { symbol: '✓', word: 'passed', tone: 'positive' },
};

function listed(parts: string[]): string {
  return new Intl.ListFormat('en-GB').format(parts);
}

/** The one sentence that says whether a plan is dangerous. */
export function verdictOn(view: PlanView): { tone: Tone; text: string } {
  if (view.errored)
    return {
      tone: 'negative',
      text: 'Planning failed. This plan is partial, and cannot be applied.',
    };
  const { destroy, replace, forget } = view.summary;
  const unknown = view.resources.filter(
    ({ action }) => action === 'unrecognised',
  ).length;
  const failed = view.checks.filter(
    ({ status }) => status === 'fail' || status === 'error',
  ).length;
  const phrase = (amount: number, words: string): string[] =>
    amount > 0 ? [words.replace('#', count(amount, 'resource'))] : [];
  const dangers = [
    ...phrase(destroy - replace, 'destroys #'),
    ...phrase(replace, 'replaces #'),
    ...phrase(unknown, 'does something unrecognised to #'),
  ];
  const cautions = [
    ...phrase(forget, 'stops managing #'),
    ...(failed > 0 ? [`fails ${count(failed, 'check')}`] : []),
  ];
  if (dangers.length > 0)
    return {
      tone: 'negative',
      text: `This plan ${listed([...dangers, ...cautions])}.`,
    };

  let calm = 'Nothing is destroyed or replaced.';
  if (!view.hasChanges) calm = 'No changes.';
  else if (view.refreshOnly)
    calm =
      'No object is changed. Applying only records in the state what changed outside.';
  if (cautions.length > 0)
    return { tone: 'warning', text: `${calm} The plan ${listed(cautions)}.` };
  return { tone: view.notices.length > 0 ? 'warning' : 'positive', text: calm };
}
