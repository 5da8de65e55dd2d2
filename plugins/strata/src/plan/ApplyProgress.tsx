import { visible } from '@strata/backstage-plugin-strata-common';
import common from '../common/common.module.css';
import { Code } from '../common/Layout';
import { LabelPill } from '../common/Status';
import styles from './plan.module.css';
import { STAGE_LABELS, tallyStages, type Progress } from './progress';

const MAX_NAMED = 10;

export function ApplyProgress({
  progress,
}: {
  progress: Progress;
}): JSX.Element | null {
  if (progress.size === 0) return null;
  const tally = tallyStages(progress.values());
  const done = tally.find(([stage]) => stage === 'done')?.[1] ?? 0;
  const pressing = [...progress].filter(([, stage]) =>
    ['working', 'failed', 'unfinished'].includes(stage),
  );
  return (
    <div
      className={common.tight}
      role="group"
      aria-label="Progress of the apply"
    >
      <div className={common.row}>
        <progress
          className={styles.progress}
          aria-label="Resources done"
          value={done}
          max={progress.size}
        />
        {tally.map(([stage, amount]) => (
          <LabelPill key={stage} label={STAGE_LABELS[stage]} amount={amount} />
        ))}
      </div>
      {pressing.slice(0, MAX_NAMED).map(([address, stage]) => (
        <Code key={address}>
          {visible(address)}: {STAGE_LABELS[stage].word}
        </Code>
      ))}
    </div>
  );
}
