import { Container, Header, type HeaderProps } from '@backstage/ui';
import type { ReactNode } from 'react';
import styles from '../common/common.module.css';

export function Frame({
  children,
  ...header
}: HeaderProps & { children: ReactNode }): JSX.Element {
  return (
    <>
      <Header {...header} />
      <Container pb="8">
        <div className={styles.stack}>{children}</div>
      </Container>
    </>
  );
}
