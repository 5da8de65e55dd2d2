import { Button, type ButtonProps } from '@backstage/ui';
import type { Allowance } from '@strata/backstage-plugin-strata-common';
import { useId } from 'react';
import styles from './common.module.css';
import { Muted } from './Layout';

export interface GuardedButton
  extends Pick<ButtonProps, 'variant' | 'destructive' | 'isPending'> {
  label: string;
  allowance: Allowance;
  onPress: () => void;
}

/** Buttons that say in plain sight why they are disabled: a tooltip reaches neither touch nor keyboard. */
export function GuardedButtons({
  buttons,
}: {
  buttons: GuardedButton[];
}): JSX.Element | null {
  const id = useId();
  if (buttons.length === 0) return null;
  return (
    <div className={styles.tight}>
      <div className={styles.row}>
        {buttons.map(({ label, allowance, ...button }, index) => (
          <Button
            key={label}
            {...button}
            isDisabled={!allowance.allowed}
            aria-describedby={allowance.allowed ? undefined : `${id}-${index}`}
          >
            {label}
          </Button>
        ))}
      </div>
      {buttons.map(({ label, allowance }, index) =>
        allowance.allowed ? null : (
          <Muted key={label}>
            {label}: <span id={`${id}-${index}`}>{allowance.reason}</span>
          </Muted>
        ),
      )}
    </div>
  );
}
