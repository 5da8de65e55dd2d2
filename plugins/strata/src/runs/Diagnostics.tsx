import { Alert } from '@backstage/ui';
import {
  visible,
  type Diagnostic,
} from '@strata/backstage-plugin-strata-common';
import styles from '../common/common.module.css';
import { Code } from '../common/Layout';

export function Diagnostics({
  diagnostics,
}: {
  diagnostics: Diagnostic[];
}): JSX.Element {
  return (
    <>
      {diagnostics.map(({ severity, summary, detail, file, line }, index) => (
        <Alert
          key={index}
          icon
          status={severity === 'error' ? 'danger' : 'warning'}
          className={styles.wrap}
          title={visible(summary)}
          description={
            <span className={styles.tight}>
              {file && <Code>{visible(`${file}, line ${line}`)}</Code>}
              <span style={{ whiteSpace: 'pre-wrap' }}>{visible(detail)}</span>
            </span>
          }
        />
      ))}
    </>
  );
}
