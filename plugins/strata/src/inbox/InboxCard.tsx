import { Button } from '@backstage/ui';
import {
  count,
  layerKeyText,
  type BulkResult,
  type InboxGroup,
} from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import styles from '../common/common.module.css';
import { Muted, Panel } from '../common/Layout';
import { Time } from '../common/Time';
import { ChangeCounts } from '../plan/ChangeCounts';
import { Commit } from '../runs/Commit';
import { GroupReview } from './GroupReview';

export function InboxCard(props: {
  group: InboxGroup;
  onApproved: (result: BulkResult) => void;
}): JSX.Element {
  const { runs, summary } = props.group;
  const [isOpen, setOpen] = useState(false);
  const [first] = runs;
  const title =
    runs.length === 1
      ? layerKeyText(first.layer)
      : `${layerKeyText(first.layer)} and ${count(
          runs.length - 1,
          'more layer',
        )}, with the same changes`;
  return (
    <Panel
      title={title}
      aside={
        <Button
          variant={isOpen ? 'secondary' : 'primary'}
          aria-expanded={isOpen}
          onPress={() => setOpen(!isOpen)}
        >
          {isOpen ? 'Close' : 'Review'}
        </Button>
      }
    >
      <div className={styles.row}>
        <ChangeCounts summary={summary} />
        <Muted>
          <Commit commit={first.commitInfo} />, by {first.commitInfo.author},{' '}
          <Time at={first.createdAt} />
        </Muted>
      </div>
      {isOpen && <GroupReview {...props} />}
    </Panel>
  );
}
