import type { ResourceAction } from '@strata/backstage-plugin-strata-common';
import type { Tone } from '../common/Status';

export const ACTION_LOOKS: Record<
  ResourceAction,
  { symbol: string; word: string; tone: Tone }
> = {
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
  read: { symbol: '⇐', word: 'read', tone: 'info' },
  none: { symbol: '=', word: 'keep', tone: 'neutral' },
};
