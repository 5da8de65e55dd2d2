import { useApi } from '@backstage/core-plugin-api';
import { toError } from '@backstage/errors';
import { useEffect, useRef, useState } from 'react';
import { strataApiRef } from './api';
import { isRefusal } from './LiveData';

const RETRY_MS = 2000;

export interface Log {
  lines: string[];
  isLoading: boolean;
  error?: Error;
}

/**
 * Follows a run's log from where it left off, also after a dropped connection.
 * The caller must be keyed by the run.
 *
 * @param isWriting - Only then is a request kept open: browsers allow few.
 * @param revision - Changes whenever the log may have grown.
 */
export function useLog(
  runId: string,
  isWriting: boolean,
  revision: string,
): Log {
  const api = useApi(strataApiRef);
  const offset = useRef(0);
  const [log, setLog] = useState<Log>({ lines: [], isLoading: true });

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
          setLog(({ lines }) => ({
            lines: page.lines.length > 0 ? lines.concat(page.lines) : lines,
            isLoading: false,
          }));
          if (page.complete || (page.lines.length === 0 && !isWriting)) return;
          wait = isWriting;
        } catch (error) {
          if (signal.aborted) return;
          setLog(({ lines }) => ({
            lines,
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
  }, [api, runId, isWriting, revision]);

  return log;
}
