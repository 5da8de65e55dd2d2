import { visible } from '@strata/backstage-plugin-strata-common';
import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useLayoutEffect, useRef, type ReactNode } from 'react';
import styles from './logs.module.css';

const LINE_HEIGHT = 20;

function highlight(text: string, pattern?: RegExp): ReactNode {
  if (!pattern) return text;
  return text
    .split(pattern)
    .map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part));
}

/**
 * Draws only the lines in view, as plain text. Backstage's own log viewer turns
 * anything like a host name into a link, `random_pet.host` included.
 *
 * @param props.pattern - What to mark. It must be one capturing group.
 * @param props.current - A line to bring into view.
 */
export function LogLines(props: {
  lines: string[];
  pattern?: RegExp;
  current?: number;
}): JSX.Element {
  const { lines, pattern, current } = props;
  const viewport = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => viewport.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 20,
  });

  useLayoutEffect(() => {
    const element = viewport.current;
    if (element && isFollowing.current)
      element.scrollTop = element.scrollHeight;
  }, [lines]);
  useEffect(() => {
    if (current !== undefined)
      virtualizer.scrollToIndex(current, { align: 'center' });
  }, [current, virtualizer]);

  return (
    <div
      ref={viewport}
      className={styles.viewport}
      role="log"
      aria-live="off"
      aria-label="Log lines"
      // eslint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- to scroll by keyboard
      tabIndex={0}
      onScroll={({
        currentTarget: { scrollHeight, scrollTop, clientHeight },
      }) => {
        isFollowing.current =
          scrollHeight - scrollTop - clientHeight < LINE_HEIGHT;
      }}
    >
      <div style={{ position: 'relative', height: lines.length * LINE_HEIGHT }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => (
          <div
            key={index}
            className={`${styles.line} ${
              index === current ? styles.current : ''
            }`}
            style={{ transform: `translateY(${start}px)` }}
          >
            <span className={styles.number}>{index + 1}</span>
            <span
              className={
                lines[index].startsWith('Error: ') ? styles.error : undefined
              }
            >
              {highlight(visible(lines[index]), pattern)}
            </span>
          </div>
        ))}
      </div>
    </div>
  );
}
