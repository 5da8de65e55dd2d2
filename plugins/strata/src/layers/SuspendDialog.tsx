import { Text, TextAreaField } from '@backstage/ui';
import { MAX_COMMENT_LENGTH } from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import { Confirm, type ConfirmProps } from '../common/Confirm';

const WORDING = {
  suspend: {
    verb: 'Suspend',
    effect:
      'No plan or apply starts until someone resumes. A job that is running goes on to its end.',
  },
  resume: {
    verb: 'Resume',
    effect:
      'What has changed meanwhile is planned, and a plan that was already approved is applied.',
  },
};

export function SuspendDialog(
  props: Pick<ConfirmProps, 'action' | 'onClose'> & {
    kind: keyof typeof WORDING;
    subject: string;
    onConfirm: (reason: string) => void;
  },
): JSX.Element {
  const [reason, setReason] = useState('');
  const { verb, effect } = WORDING[props.kind];
  const needsReason = props.kind === 'suspend';
  return (
    <Confirm
      {...props}
      title={`${verb} ${props.subject}?`}
      confirmLabel={verb}
      isIncomplete={needsReason && !reason.trim()}
      onConfirm={() => props.onConfirm(reason)}
    >
      <Text as="p">{effect}</Text>
      <TextAreaField
        label="Reason"
        secondaryLabel={needsReason ? 'required' : 'optional'}
        rows={2}
        maxLength={MAX_COMMENT_LENGTH}
        value={reason}
        onChange={setReason}
      />
    </Confirm>
  );
}
