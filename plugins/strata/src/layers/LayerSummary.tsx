import { EntityRefLink } from '@backstage/plugin-catalog-react';
import { ButtonLink, Text } from '@backstage/ui';
import {
  MANIFEST_FILE,
  shortSha,
  type Layer,
} from '@strata/backstage-plugin-strata-common';
import { useNavigate } from 'react-router-dom';
import styles from '../common/common.module.css';
import { GuardedButtons } from '../common/GuardedButtons';
import { Code, Facts, Panel } from '../common/Layout';
import { Problem } from '../common/Loaded';
import { Status } from '../common/Status';
import { useAction } from '../data/queries';
import { useLinks } from '../routes';

function entityLink(ref?: string): JSX.Element | undefined {
  return ref ? <EntityRefLink entityRef={ref} hideIcon /> : undefined;
}

export function LayerSummary({ layer }: { layer: Layer }): JSX.Element {
  const links = useLinks();
  const navigate = useNavigate();
  const plan = useAction((api, _: void) => api.plan(layer));
  const { run, commit } = layer;
  return (
    <Panel>
      <div className={styles.spread}>
        <div className={styles.row} role="status">
          <Status status={layer.status} />
          <Text className={styles.wrap}>{layer.reason}</Text>
        </div>
        <div className={styles.row}>
          {run && (
            <ButtonLink
              href={links.run(run.id)}
              variant={
                layer.status === 'needs-approval' ? 'primary' : 'secondary'
              }
            >
              {layer.status === 'needs-approval' ? 'Review' : 'Open'} run #
              {run.number}
            </ButtonLink>
          )}
          <GuardedButtons
            buttons={[
              {
                label: 'Plan now',
                variant: 'secondary',
                allowance: layer.actions.plan,
                isPending: plan.isPending,
                onPress: () =>
                  plan.mutate(undefined, {
                    onSuccess: ({ id }) => navigate(links.run(id)),
                  }),
              },
            ]}
          />
        </div>
      </div>
      {plan.error && <Problem title="Could not plan" error={plan.error} />}
      <Facts
        facts={{
          Repository: layer.repository,
          Path: <Code>{layer.path}</Code>,
          Ref: layer.ref?.replace(/^refs\/heads\//, ''),
          Commit: commit && (
            <>
              <Code>{shortSha(commit.sha)}</Code> {commit.subject}
            </>
          ),
          Engine: layer.engine,
          Owner: entityLink(layer.owner),
          System: entityLink(layer.system),
          Entity: entityLink(layer.entity),
          Variables: layer.variables.join(', '),
          'Declared in': layer.source === 'git' ? MANIFEST_FILE : 'The API',
        }}
      />
    </Panel>
  );
}
