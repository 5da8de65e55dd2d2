import { useApi } from '@backstage/core-plugin-api';
import { toError } from '@backstage/errors';
import type { ApplyStep, Run } from '@strata/backstage-plugin-strata-common';
import { useEffect, useRef, useState } from 'react';
import { strataApiRef } from './api';
import { isRefusal } from './LiveData';

const RETRY_MS = 2000;

/** The same list if there is nothing to add, so that nothing is drawn again. */
function extended<T>(known: T[], added: T[]): T[] {
  return added.length > 0 ? known.concat(added) : known;
}

export interface Log {
  lines: string[];
  steps: ApplyStep[];
  isLoading: boolean;
  error?: Error;
}

/**
 * Follows a run's log from where it left off, also after a dropped connection.
 * The caller must be keyed by the run.
 */
export function useLog({ id: runId, status, jobs }: Run): Log {
  // Only then is a request kept open, since browsers allow few.
  const isWriting = jobs.some(job => job.startedAt && !job.endedAt);
  const api = useApi(strataApiRef);
  const offset = useRef(0);
  const [log, setLog] = useState<Log>({
    lines: [],
    steps: [],
    isLoading: true,
  });

  useEffect(() => {
    const leave = new AbortController();
    const { signal } = leave;
    async function follow(): Promise<void> {
      for (let wait = false; !signal.aborted; ) {
        try {
          const page = await api.getLog(
            runId,
            { offset: offset.current, wait },
            signal,
          );
          if (signal.aborted) return;
          offset.current = page.nextOffset;
          setLog(({ lines, steps }) => ({
            lines: extended(lines, page.lines),
            steps: extended(steps, page.steps),
            isLoading: false,
          }));
          if (page.complete || (page.lines.length === 0 && !isWriting)) return;
          wait = isWriting;
        } catch (error) {
          if (signal.aborted) return;
          setLog(known => ({
            ...known,
            isLoading: false,
            error: toError(error),
          }));
          if (isRefusal(error)) return;
          wait = false;
          await new Promise(resolve => setTimeout(resolve, RETRY_MS));
        }
      }
    }
    void follow();
    return () => leave.abort();
  }, [api, runId, isWriting, status]);

  return log;
}
