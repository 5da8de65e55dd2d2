import { LogViewer } from '@backstage/core-components';
import type { Run } from '@strata/backstage-plugin-strata-common';
import { Empty, Panel } from '../common/Layout';
import { Loading, Problem } from '../common/Loaded';
import { useLog } from '../data/useLog';

export function RunLog({ run }: { run: Run }): JSX.Element {
  const isWriting = run.jobs.some(job => job.startedAt && !job.endedAt);
  const { text, isLoading, error } = useLog(run.id, isWriting, run.status);
  return (
    <Panel title="Log">
      {error && <Problem title="The log may be incomplete" error={error} />}
      {isLoading && <Loading what="the log" />}
      {!isLoading && !error && !text && (
        <Empty title="No output">
          {run.endedAt
            ? 'The run ended before a job began.'
            : 'It appears here once a job begins.'}
        </Empty>
      )}
      {text && (
        <div style={{ height: 400 }}>
          <LogViewer text={text} />
        </div>
      )}
    </Panel>
  );
}
