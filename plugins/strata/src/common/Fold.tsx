import { useState, type ReactNode } from 'react';
import styles from './common.module.css';

/** A disclosure whose content is drawn only while it is open. */
export function Fold(props: {
  summary: ReactNode;
  startsOpen?: boolean;
  label?: string;
  className?: string;
  children: () => ReactNode;
}): JSX.Element {
  const [isOpen, setOpen] = useState(props.startsOpen ?? false);
  return (
    <details
      className={props.className ?? styles.fold}
      aria-label={props.label}
      open={isOpen}
      // React lets the toggle of a nested fold bubble up to this one.
      onToggle={event =>
        event.target === event.currentTarget &&
        setOpen(event.currentTarget.open)
      }
    >
      <summary>{props.summary}</summary>
      {isOpen && props.children()}
    </details>
  );
}
