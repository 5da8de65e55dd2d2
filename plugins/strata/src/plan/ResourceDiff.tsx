import {
  visible,
  type ResourceChange,
} from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import { Pill, toneClass } from '../common/Status';
import { ACTION_LOOKS } from './actionLooks';
import { DiffBody } from './DiffBody';
import styles from './plan.module.css';

function notesOn(resource: ResourceChange): string[] {
  const {
    action,
    cause,
    forcedBy,
    createsFirst,
    movedFrom,
    imported,
    deposed,
  } = resource;
  return [
    cause,
    forcedBy && `Forced by ${forcedBy.join(', ')}`,
    action === 'replace' &&
      (createsFirst
        ? 'The new one is made first'
        : 'The old one is destroyed first'),
    action.endsWith('forget') &&
      'The existing object leaves the state, and is not destroyed',
    movedFrom && `Moved from ${movedFrom}`,
    imported && `Imported${imported.id ? ` from ${imported.id}` : ''}`,
    deposed && `Deposed object ${deposed}`,
  ].filter(note => typeof note === 'string');
}

/** One resource. Its attributes are drawn only while it is open. */
export function ResourceDiff(props: {
  resource: ResourceChange;
  startsOpen: boolean;
  word?: string;
}): JSX.Element {
  const { resource } = props;
  const [isOpen, setOpen] = useState(props.startsOpen);
  const { symbol, word, tone } = ACTION_LOOKS[resource.action];
  const notes = notesOn(resource);
  return (
    <details
      className={`${styles.resource} ${toneClass(tone)}`}
      aria-label={resource.address}
      open={isOpen}
      onToggle={event => setOpen(event.currentTarget.open)}
    >
      <summary className={styles.heading}>
        <Pill tone={tone}>
          <span aria-hidden>{symbol}</span> {props.word ?? word}
        </Pill>
        <span className={styles.address}>{visible(resource.address)}</span>
        {notes.length > 0 && (
          <span className={styles.notes}>{visible(notes.join('. '))}.</span>
        )}
      </summary>
      {isOpen && <DiffBody node={resource.diff} />}
    </details>
  );
}
