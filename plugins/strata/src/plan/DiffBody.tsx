import { Button } from '@backstage/ui';
import {
  count,
  diffLines,
  type DiffAction,
  type DiffLine,
  type DiffNode,
} from '@strata/backstage-plugin-strata-common';
import { useMemo, useState } from 'react';
import { Pill, toneClass, type Tone } from '../common/Status';
import styles from './plan.module.css';

const LINES_AT_A_TIME = 500;

const SIGNS: Record<DiffAction, { sign: string; spoken: string; tone: Tone }> =
  {
    add: { sign: '+', spoken: 'added', tone: 'positive' },
    remove: { sign: '−', spoken: 'removed', tone: 'negative' },
    change: { sign: '~', spoken: 'changed', tone: 'warning' },
    same: { sign: '', spoken: '', tone: 'neutral' },
  };

function Line({ line }: { line: DiffLine }): JSX.Element {
  const { sign, spoken, tone } = SIGNS[line.action];
  const value = (
    <span className={line.placeholder && styles.placeholder}>
      {line.text || ' '}
    </span>
  );
  return (
    <div
      className={`${styles.line} ${toneClass(tone)} ${sign && styles.changed}`}
    >
      <span
        className={styles.sign}
        role={sign ? 'img' : undefined}
        aria-label={spoken || undefined}
      >
        {sign}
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

export function DiffBody({ node }: { node: DiffNode }): JSX.Element {
  const lines = useMemo(() => diffLines(node), [node]);
  const [shown, setShown] = useState(LINES_AT_A_TIME);
  return (
    <div className={styles.diff}>
      {lines.slice(0, shown).map((line, index) => (
        <Line key={index} line={line} />
      ))}
      {lines.length === 0 && (
        <div className={`${styles.line} ${styles.placeholder}`}>
          No attribute has a value to show.
        </div>
      )}
      {lines.length > shown && (
        <Button variant="tertiary" onPress={() => setShown(shown * 4)}>
          Show more ({count(lines.length - shown, 'line')} left)
        </Button>
      )}
    </div>
  );
}
