import {
  CHANGE_LABELS,
  countsOf,
  type PlanSummary,
} from '@strata/backstage-plugin-strata-common';
import styles from '../common/common.module.css';
import { toneClass } from '../common/Status';

export function ChangeCounts({
  summary,
}: {
  summary: PlanSummary;
}): JSX.Element {
  return (
    <span className={styles.counts}>
      {countsOf(summary).map(([kind, amount]) => {
        const { symbol, word, tone } = CHANGE_LABELS[kind];
        return (
          <span key={kind} className={toneClass(tone)}>
            <span aria-hidden>{symbol}</span>
            {amount.toLocaleString('en-US')} {word}
          </span>
        );
      })}
    </span>
  );
}
