import {
  layerKeyText,
  type Layer,
} from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import { useNavigate } from 'react-router-dom';
import { GuardedButtons } from '../common/GuardedButtons';
import { Problem } from '../common/Loaded';
import { useAction } from '../data/queries';
import { useLinks } from '../routes';
import { SuspendDialog } from './SuspendDialog';

export function LayerActions({ layer }: { layer: Layer }): JSX.Element {
  const links = useLinks();
  const navigate = useNavigate();
  const [asking, setAsking] = useState<'suspend' | 'resume'>();
  const plan = useAction((api, _: void) => api.plan(layer));
  const pause = useAction((api, reason: string) =>
    asking === 'resume'
      ? api.resume(layer, reason)
      : api.suspend(layer, reason),
  );
  const close = (): void => {
    setAsking(undefined);
    pause.reset();
  };
  const isSuspended = layer.suspension?.suspended;
  return (
    <>
      <GuardedButtons
        buttons={[
          {
            label: 'Plan now',
            variant: 'secondary',
            allowance: layer.actions.plan,
            isPending: plan.isPending,
            onPress: () =>
              plan.mutate(undefined, {
                onSuccess: ({ id }) => navigate(links.run(id)),
              }),
          },
          {
            label: isSuspended ? 'Resume' : 'Suspend',
            variant: 'secondary',
            allowance: layer.actions.suspend,
            onPress: () => setAsking(isSuspended ? 'resume' : 'suspend'),
          },
        ]}
      />
      {plan.error && <Problem title="Could not plan" error={plan.error} />}
      {asking && (
        <SuspendDialog
          kind={asking}
          subject={layerKeyText(layer)}
          action={pause}
          onConfirm={reason => pause.mutate(reason, { onSuccess: close })}
          onClose={close}
        />
      )}
    </>
  );
}
