import type {
  ApplyStep,
  ResourceChange,
  RunStatus,
} from '@strata/backstage-plugin-strata-common';
import { progressOf } from './progress';

it.each<[string[], ApplyStep['state'][], RunStatus, string | undefined]>([
  [['create'], [], 'applying', 'waiting'],
  [['create'], ['started', 'done'], 'applying', 'done'],
  [['replace'], ['started', 'done'], 'applying', 'working'],
  [['replace'], ['started', 'done'], 'failed', 'unfinished'],
  [['replace'], ['started', 'done', 'started', 'done'], 'cancelled', 'done'],
  [
    ['delete', 'replace'],
    ['started', 'done', 'started', 'done'],
    'applying',
    'working',
  ],
  [['update'], ['started', 'failed'], 'applying', 'failed'],
  [['update'], [], 'interrupted', 'skipped'],
  [['update'], [], 'applied', 'done'],
  [['forget'], [], 'applying', undefined],
])(
  '%j after %j in a run that is %s: %s',
  (actions, states, status, expected) => {
    const resources = actions.map(
      action => ({ address: 'a', action } as ResourceChange),
    );
    const steps = states.map(state => ({ address: 'a', state }));
    expect(progressOf(resources, steps, status).get('a')).toBe(expected);
  },
);
