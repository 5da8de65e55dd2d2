import { Text } from '@backstage/ui';
import {
  count,
  type Layer,
  type StateQuestion,
} from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import { Confirm } from '../common/Confirm';
import { GuardedButtons } from '../common/GuardedButtons';
import { Panel } from '../common/Layout';
import { useAction } from '../data/queries';

interface Choice {
  adopt: string | null;
  label: string;
  consequence: string;
}

/** Lets someone with the `manage` right say which state a layer continues from. */
export function StateChoice({
  layer,
  asked,
}: {
  layer: Layer;
  asked: StateQuestion;
}): JSX.Element {
  const [chosen, setChosen] = useState<Choice>();
  const action = useAction((api, adopt: string | null) =>
    api.chooseState(layer, adopt),
  );
  const close = (): void => {
    setChosen(undefined);
    action.reset();
  };
  const choices: Choice[] = [
    ...asked.candidates.map(({ layer: name, path, resources }) => ({
      adopt: name,
      label: `Use the state of ${name}`,
      consequence: `This layer takes over the ${count(
        resources,
        'resource',
      )} that ${name} made from ${path}, and is planned again.`,
    })),
    {
      adopt: null,
      label: 'Go on without it',
      consequence:
        'The plan can then be approved as it is. It may create resources that exist already. No state is deleted.',
    },
  ];
  return (
    <Panel title="Which state is this layer's?">
      <Text as="p">{asked.question}</Text>
      <GuardedButtons
        buttons={choices.map(choice => ({
          label: choice.label,
          variant: 'secondary',
          allowance: layer.actions.manage,
          onPress: () => setChosen(choice),
        }))}
      />
      {chosen && (
        <Confirm
          title={`${chosen.label}?`}
          confirmLabel="Confirm"
          action={action}
          onConfirm={() => action.mutate(chosen.adopt, { onSuccess: close })}
          onClose={close}
        >
          <Text as="p">{chosen.consequence}</Text>
        </Confirm>
      )}
    </Panel>
  );
}
