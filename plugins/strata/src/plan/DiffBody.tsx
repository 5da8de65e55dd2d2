import {
  DIFF_LABELS,
  diffLines,
  type DiffLine,
  type DiffNode,
} from '@strata/backstage-plugin-strata-common';
import { memo, useMemo } from 'react';
import { Gradually } from '../common/Gradually';
import { Pill, toneClass } from '../common/Status';
import styles from './plan.module.css';

function Line({ line }: { line: DiffLine }): JSX.Element {
  const { symbol, word, tone } = DIFF_LABELS[line.action];
  const value = (
    <span className={line.placeholder && styles.placeholder}>
      {line.text || ' '}
    </span>
  );
  return (
    <div
      className={`${styles.line} ${toneClass(tone)} ${
        symbol && styles.changed
      }`}
    >
      <span
        className={styles.sign}
        role={symbol ? 'img' : undefined}
        aria-label={word || undefined}
      >
        {symbol}
      </span>
      <span
        className={styles.content}
        style={{ paddingLeft: `${line.depth * 2}ch` }}
      >
        {line.label}
        {line.before === undefined ? (
          value
        ) : (
          <>
            <del className={toneClass('negative')}>{line.before}</del> →{' '}
            <ins className={toneClass('positive')}>{value}</ins>
          </>
        )}
        {line.note && (
          <span className={styles.placeholder}> # {line.note}</span>
        )}
        {line.forcesReplacement && (
          <>
            {' '}
            <Pill tone="negative">forces replacement</Pill>
          </>
        )}
      </span>
    </div>
  );
}

export const DiffBody = memo(({ node }: { node: DiffNode }): JSX.Element => {
  const lines = useMemo(() => diffLines(node), [node]);
  return (
    <div className={styles.diff}>
      <Gradually items={lines} first={200}>
        {shown => shown.map((line, index) => <Line key={index} line={line} />)}
      </Gradually>
      {lines.length === 0 && (
        <div className={`${styles.line} ${styles.placeholder}`}>
          No attribute has a value to show.
        </div>
      )}
    </div>
  );
});
