import { Text } from '@backstage/ui';
import {
  describeSummary,
  RUN_ACTIONS,
  shortSha,
  type Allowance,
  type Run,
  type RunAction,
} from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import { Confirm } from '../common/Confirm';
import { GuardedButtons } from '../common/GuardedButtons';
import { useAction } from '../data/queries';

interface Wording {
  label: string;
  confirmLabel: string;
  explain: (run: Run) => string;
}

const WORDING: Record<RunAction, Wording> = {
  approve: {
    label: 'Approve',
    confirmLabel: 'Approve and apply',
    explain: ({ commit, summary }) =>
      `Exactly this plan of commit ${shortSha(commit)} will be applied: ${
        summary && describeSummary(summary)
      }.`,
  },
  discard: {
    label: 'Discard',
    confirmLabel: 'Discard the plan',
    explain: () =>
      'Nothing is applied. The layer is planned again at the next commit, or on request.',
  },
  cancel: {
    label: 'Cancel',
    confirmLabel: 'Cancel the run',
    explain: ({ status }) =>
      status === 'applying'
        ? 'The engine is interrupted, and saves its state. What it has changed stays changed.'
        : 'Nothing has been applied, and nothing will be.',
  },
  acknowledge: {
    label: 'Acknowledge',
    confirmLabel: 'Release the layer',
    explain: () =>
      'Make sure that the apply is no longer running, and look for resources that it made but the state lacks. This releases the lock and starts a new plan.',
  },
};

const NOT_SHOWN: Allowance = {
  allowed: false,
  reason: 'The plan has not been shown yet.',
};

/** The caller must be keyed by the run, so that an open dialog never passes to a newer plan. */
export function RunActions({
  run,
  isPlanShown,
}: {
  run: Run;
  isPlanShown: boolean;
}): JSX.Element {
  const [asking, setAsking] = useState<RunAction>();
  const action = useAction((api, wanted: RunAction) =>
    wanted === 'approve'
      ? api.approve(run.id, run.planDigest ?? '')
      : api.act(run.id, wanted),
  );
  const close = (): void => {
    setAsking(undefined);
    action.reset();
  };

  const buttons = RUN_ACTIONS.flatMap(name => {
    const allowance = run.actions[name];
    if (!allowance) return [];
    return {
      label: WORDING[name].label,
      variant:
        name === 'approve' || name === 'acknowledge'
          ? ('primary' as const)
          : ('secondary' as const),
      allowance:
        name === 'approve' && allowance.allowed && !isPlanShown
          ? NOT_SHOWN
          : allowance,
      onPress: () => setAsking(name),
    };
  });
  return (
    <>
      <GuardedButtons buttons={buttons} />
      {asking && (
        <Confirm
          title={`${WORDING[asking].label} run #${run.number} of ${run.layer.project}/${run.layer.name}?`}
          confirmLabel={WORDING[asking].confirmLabel}
          destructive={
            asking === 'approve'
              ? Boolean(run.summary?.destroy)
              : run.status === 'applying'
          }
          action={action}
          onConfirm={() => action.mutate(asking, { onSuccess: close })}
          onClose={close}
        >
          <Text as="p">{WORDING[asking].explain(run)}</Text>
        </Confirm>
      )}
    </>
  );
}
