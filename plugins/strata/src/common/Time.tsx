import { DateTime } from 'luxon';
import { useEffect, useReducer } from 'react';

/** "5 minutes ago", kept true while the page is open, with the exact time on hover. */
export function Time({ at }: { at: string }): JSX.Element {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 30_000);
    return () => clearInterval(timer);
  }, []);
  const time = DateTime.fromISO(at, { locale: 'en' });
  return (
    <time
      dateTime={at}
      title={time.toLocaleString(DateTime.DATETIME_FULL_WITH_SECONDS)}
      style={{ whiteSpace: 'nowrap' }}
    >
      {time.diffNow().as('minutes') > -1 ? 'just now' : time.toRelative()}
    </time>
  );
}
