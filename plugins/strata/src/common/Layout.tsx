import { Box, Text } from '@backstage/ui';
import type { ReactNode } from 'react';
import styles from './common.module.css';

export function Panel(props: {
  title?: string;
  aside?: ReactNode;
  children: ReactNode;
}): JSX.Element {
  return (
    <Box
      as="section"
      bg="neutral"
      className={styles.panel}
      aria-label={props.title}
    >
      {props.title && (
        <div className={styles.spread}>
          <Text
            as="h3"
            variant="body-large"
            weight="bold"
            className={styles.wrap}
          >
            {props.title}
          </Text>
          {props.aside}
        </div>
      )}
      {props.children}
    </Box>
  );
}

/** @param props.children - What to do next. */
export function Empty(props: {
  title: string;
  children: ReactNode;
}): JSX.Element {
  return (
    <div className={styles.empty}>
      <Text as="p" weight="bold">
        {props.title}
      </Text>
      <Text as="p" color="secondary">
        {props.children}
      </Text>
    </div>
  );
}

/** Facts without a value are left out. */
export function Facts({
  facts,
}: {
  facts: Record<string, ReactNode>;
}): JSX.Element {
  return (
    <dl className={styles.facts}>
      {Object.entries(facts).map(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

export function Code({ children }: { children: ReactNode }): JSX.Element {
  return <code className={styles.code}>{children}</code>;
}

export function Muted({ children }: { children: ReactNode }): JSX.Element {
  return (
    <Text
      as="div"
      variant="body-small"
      color="secondary"
      className={styles.wrap}
    >
      {children}
    </Text>
  );
}
