import { Alert, Button, Text } from '@backstage/ui';
import {
  count,
  visible,
  type PlanView,
  type ResourceChange,
} from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import styles from '../common/common.module.css';
import { Empty } from '../common/Layout';
import { DiffBody } from './DiffBody';
import { ResourceDiff } from './ResourceDiff';

const RESOURCES_AT_A_TIME = 100;
const OPEN_AT_FIRST = 20;

function Resources(props: {
  resources: ResourceChange[];
  wordFor?: (resource: ResourceChange) => string;
}): JSX.Element {
  const { resources } = props;
  const [shown, setShown] = useState(RESOURCES_AT_A_TIME);
  return (
    <>
      {resources.slice(0, shown).map((resource, index) => (
        <ResourceDiff
          key={index}
          resource={resource}
          startsOpen={index < OPEN_AT_FIRST}
          word={props.wordFor?.(resource)}
        />
      ))}
      {resources.length > shown && (
        <Button variant="secondary" onPress={() => setShown(shown * 4)}>
          Show more ({count(resources.length - shown, 'resource')} left)
        </Button>
      )}
    </>
  );
}

function Heading({ children }: { children: string }): JSX.Element {
  return (
    <Text as="h4" weight="bold">
      {children}
    </Text>
  );
}

export function PlanDiff({ plan }: { plan: PlanView }): JSX.Element {
  const failedChecks = plan.checks.filter(
    ({ status }) => status === 'fail' || status === 'error',
  );
  const warnings = [
    ...(plan.errored
      ? ['Planning failed, so this plan is partial and cannot be applied.']
      : []),
    ...plan.notices,
    ...failedChecks.map(
      check => `${check.address} failed its check. ${check.problems.join(' ')}`,
    ),
  ];
  return (
    <div className={styles.stack}>
      {warnings.map((warning, index) => (
        <Alert
          key={index}
          status="warning"
          icon
          className={styles.wrap}
          title={visible(warning)}
        />
      ))}
      {!plan.hasChanges && !plan.errored && (
        <Empty title="No changes">The infrastructure matches the code.</Empty>
      )}
      <Resources resources={plan.resources} />
      {plan.outputs.length > 0 && (
        <>
          <Heading>Outputs</Heading>
          <DiffBody
            node={{
              kind: 'object',
              action: 'change',
              entries: plan.outputs,
              unchanged: 0,
            }}
          />
        </>
      )}
      {plan.drift.length > 0 && (
        <>
          <Heading>Changed outside of Strata</Heading>
          <Resources
            resources={plan.drift}
            wordFor={({ action }) =>
              action === 'delete' ? 'was deleted' : 'has changed'
            }
          />
        </>
      )}
    </div>
  );
}
