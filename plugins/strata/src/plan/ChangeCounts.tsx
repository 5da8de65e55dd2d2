import type { PlanSummary } from '@strata/backstage-plugin-strata-common';
import styles from '../common/common.module.css';
import { toneClass } from '../common/Status';
import { ACTION_LOOKS } from './actionLooks';

/** Unlike the engine's sentence, this counts a replacement once. */
export function ChangeCounts({
  summary,
}: {
  summary: PlanSummary;
}): JSX.Element {
  const counts = [
    { ...ACTION_LOOKS.delete, amount: summary.destroy - summary.replace },
    { ...ACTION_LOOKS.replace, amount: summary.replace },
    { ...ACTION_LOOKS.forget, amount: summary.forget },
    { ...ACTION_LOOKS.update, amount: summary.change },
    { ...ACTION_LOOKS.create, amount: summary.add - summary.replace },
    { symbol: '←', word: 'import', tone: 'info', amount: summary.import },
    { symbol: '→', word: 'move', tone: 'info', amount: summary.move },
  ] as const;
  return (
    <span className={styles.counts}>
      {counts
        .filter(({ amount }) => amount > 0)
        .map(({ symbol, word, tone, amount }) => (
          <span key={word} className={toneClass(tone)}>
            <span aria-hidden>{symbol}</span>
            {amount.toLocaleString('en-US')} {word}
          </span>
        ))}
    </span>
  );
}
