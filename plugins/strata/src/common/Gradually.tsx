import { Button } from '@backstage/ui';
import { useState, type ReactNode } from 'react';

/** Draws the start of a long list, and more of it on request. */
export function Gradually<T>(props: {
  items: T[];
  first: number;
  children: (shown: T[]) => ReactNode;
}): JSX.Element {
  const { items } = props;
  const [amount, setAmount] = useState(props.first);
  return (
    <>
      {props.children(items.slice(0, amount))}
      {items.length > amount && (
        <Button
          variant="secondary"
          onPress={() =>
            setAmount(amount + Math.min(amount * 3, props.first * 10))
          }
        >
          Show more ({(items.length - amount).toLocaleString('en-US')} left)
        </Button>
      )}
    </>
  );
}
