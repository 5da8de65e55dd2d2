import { Text, TextAreaField, TextField } from '@backstage/ui';
import {
  changeLabel,
  describeSummary,
  isDestructive,
  MAX_COMMENT_LENGTH,
  resourceKey,
  visible,
  type PlanView,
} from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import styles from '../common/common.module.css';
import { Confirm, type ConfirmProps } from '../common/Confirm';
import { Gradually } from '../common/Gradually';
import { Code } from '../common/Layout';
import { LabelPill } from '../common/Status';
import { Verdict } from '../plan/Verdict';

/** Restates what a plan destroys and, if it destroys anything, has the approver type `phrase`. */
export function ApproveDialog(
  props: Pick<ConfirmProps, 'title' | 'action' | 'onClose'> & {
    plan: PlanView;
    /** Leads up to the plan's totals. */
    lead: string;
    phrase: string;
    onApprove: (comment: string) => void;
  },
): JSX.Element {
  const { plan, phrase } = props;
  const [comment, setComment] = useState('');
  const [typed, setTyped] = useState('');
  const doomed = plan.resources.filter(isDestructive);
  return (
    <Confirm
      {...props}
      confirmLabel="Approve and apply"
      destructive={doomed.length > 0}
      isIncomplete={doomed.length > 0 && typed.trim() !== phrase}
      onConfirm={() => props.onApprove(comment)}
    >
      <Text as="p">
        {props.lead}: {describeSummary(plan.summary)}.
      </Text>
      <Verdict plan={plan} />
      {doomed.length > 0 && (
        <>
          <Gradually items={doomed} first={10}>
            {shown => (
              <ul className={styles.list} aria-label="What is destroyed">
                {shown.map(resource => (
                  <li key={resourceKey(resource)}>
                    <LabelPill label={changeLabel(resource)} />{' '}
                    <Code>{visible(resourceKey(resource))}</Code>
                  </li>
                ))}
              </ul>
            )}
          </Gradually>
          <TextField
            label={`Type ${phrase} to enable the button`}
            autoComplete="off"
            value={typed}
            onChange={setTyped}
          />
        </>
      )}
      <TextAreaField
        label="Comment"
        secondaryLabel="optional"
        rows={2}
        maxLength={MAX_COMMENT_LENGTH}
        value={comment}
        onChange={setComment}
      />
    </Confirm>
  );
}
