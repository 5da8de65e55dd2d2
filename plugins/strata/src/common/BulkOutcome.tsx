import { Alert } from '@backstage/ui';
import type { BulkResult } from '@strata/backstage-plugin-strata-common';
import styles from './common.module.css';
import { Gradually } from './Gradually';

/** @param props.verb - In the past tense. */
export function BulkOutcome({
  verb,
  results,
}: { verb: string } & BulkResult): JSX.Element {
  const refused = results.filter(({ error }) => error);
  return (
    <Alert
      role="status"
      icon
      className={styles.wrap}
      status={refused.length > 0 ? 'warning' : 'success'}
      title={`${verb} ${results.length - refused.length} of ${results.length}`}
      description={
        refused.length > 0 && (
          <Gradually items={refused} first={10}>
            {shown =>
              shown.map(({ subject, error }) => (
                <div key={subject}>
                  {subject}: {error}
                </div>
              ))
            }
          </Gradually>
        )
      }
    />
  );
}
