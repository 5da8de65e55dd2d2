import type { Tone } from '@strata/backstage-plugin-strata-common';
import type { ReactNode } from 'react';
import styles from './common.module.css';
import { toneClass } from './Status';

/** A filter that is on or off. */
export function Toggle(props: {
  tone?: Tone;
  isOn: boolean;
  onToggle: () => void;
  children: ReactNode;
}): JSX.Element {
  return (
    <button
      type="button"
      className={`${styles.toggle} ${toneClass(props.tone ?? 'info')}`}
      aria-pressed={props.isOn}
      onClick={props.onToggle}
    >
      {props.children}
    </button>
  );
}
