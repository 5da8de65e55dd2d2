import { Link, Text } from '@backstage/ui';
import { shortSha, type Run } from '@strata/backstage-plugin-strata-common';
import styles from '../common/common.module.css';
import { Code, Facts, Panel } from '../common/Layout';
import { Loaded } from '../common/Loaded';
import { Status } from '../common/Status';
import { Time } from '../common/Time';
import { useLive, usePlan } from '../data/queries';
import { ChangeCounts } from '../plan/ChangeCounts';
import { PlanDiff } from '../plan/PlanDiff';
import { useLinks } from '../routes';
import { Diagnostics } from './Diagnostics';
import { RunActions } from './RunActions';
import { RunLog } from '../logs/RunLog';
import { describeTrigger } from './trigger';

/** All that is needed to judge a run, and the buttons to act on it. Key it by the run. */
export function RunReview({
  run,
  title,
}: {
  run: Run;
  title?: string;
}): JSX.Element {
  const links = useLinks();
  const plan = usePlan(run);
  const { author, subject } = run.commitInfo;
  return (
    <div className={styles.stack}>
      <Panel
        title={title}
        aside={<Link href={links.run(run.id)}>Open the run</Link>}
      >
        <div className={styles.spread}>
          <div className={styles.row} role="status">
            <Status status={run.status} />
            <Text className={styles.wrap}>{run.reason}</Text>
            {run.status === 'superseded' && run.newerRunId && (
              <Link href={links.run(run.newerRunId)}>Go to the newest run</Link>
            )}
          </div>
          <RunActions run={run} isPlanShown={plan.data !== undefined} />
        </div>
        <Facts
          facts={{
            Layer: (
              <Link
                href={links.layer(run.layer)}
              >{`${run.layer.project}/${run.layer.name}`}</Link>
            ),
            Commit: (
              <>
                <Code>{shortSha(run.commit)}</Code> {subject}
              </>
            ),
            Author: author,
            Trigger: describeTrigger(run.trigger),
            Started: <Time at={run.createdAt} />,
            Engine: `${run.engine} ${run.engineVersion ?? ''}`,
            'Approved by': run.approvals.map(({ by }) => by).join(', '),
          }}
        />
        <Diagnostics diagnostics={run.diagnostics} />
      </Panel>
      {run.hasPlan && (
        <Panel
          title="Plan"
          aside={run.summary && <ChangeCounts summary={run.summary} />}
        >
          <Loaded what="the plan" query={plan}>
            {view => <PlanDiff plan={view} />}
          </Loaded>
        </Panel>
      )}
      <RunLog run={run} />
    </div>
  );
}

/** A run inside another page. */
export function EmbeddedRun({ id }: { id: string }): JSX.Element {
  const query = useLive(['run', id], api => api.getRun(id));
  return (
    <Loaded what="the run" query={query}>
      {run => (
        <RunReview
          key={run.id}
          run={run}
          title={`Run #${run.number} of ${run.layer.project}/${run.layer.name}`}
        />
      )}
    </Loaded>
  );
}
