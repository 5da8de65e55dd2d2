import {
  LAYER_STATUSES,
  type LayerStatus,
} from '@strata/backstage-plugin-strata-common';
import common from '../common/common.module.css';
import { STATUS_LOOKS, toneClass } from '../common/Status';
import { Toggle } from '../common/Toggle';
import styles from './layers.module.css';

export function StatusBar(props: {
  counts: Record<LayerStatus, number>;
  selected?: LayerStatus;
  /** With this, the bar is a filter. Choosing the selected status clears it. */
  onSelect?: (status: LayerStatus | undefined) => void;
}): JSX.Element {
  const { counts, selected, onSelect } = props;
  const toggle = (status: LayerStatus) => (): void =>
    onSelect?.(status === selected ? undefined : status);
  return (
    <div role="group" aria-label="Layers by status">
      {/* The legend says and does the same, for keyboards and screen readers. */}
      <div
        className={`${styles.bar} ${onSelect ? styles.clickable : ''}`}
        aria-hidden
      >
        {LAYER_STATUSES.filter(status => counts[status] > 0).map(status => (
          <div
            key={status}
            role="presentation"
            title={`${STATUS_LOOKS[status].label}: ${counts[status]}`}
            className={`${styles.segment} ${toneClass(
              STATUS_LOOKS[status].tone,
            )} ${selected && selected !== status ? styles.dimmed : ''}`}
            style={{ flexGrow: counts[status] }}
            onClick={toggle(status)}
          />
        ))}
      </div>
      <div className={styles.legend}>
        {LAYER_STATUSES.filter(
          status => counts[status] > 0 || status === selected,
        ).map(status => {
          const { label, tone, Icon } = STATUS_LOOKS[status];
          const content = (
            <>
              <Icon />
              <strong>{counts[status].toLocaleString('en-US')}</strong> {label}
            </>
          );
          return onSelect ? (
            <Toggle
              key={status}
              tone={tone}
              isOn={status === selected}
              onToggle={toggle(status)}
            >
              {content}
            </Toggle>
          ) : (
            <span
              key={status}
              className={`${common.legendEntry} ${toneClass(tone)}`}
            >
              {content}
            </span>
          );
        })}
      </div>
    </div>
  );
}
