import { Link } from '@backstage/ui';
import {
  changeLabel,
  count,
  type PlanComparison,
} from '@strata/backstage-plugin-strata-common';
import common from '../common/common.module.css';
import { Fold } from '../common/Fold';
import { Muted } from '../common/Layout';
import { toneClass } from '../common/Status';
import { Toggle } from '../common/Toggle';
import { ChangeList } from './ChangeList';
import styles from './plan.module.css';

export interface Superseded {
  number: number;
  href: string;
  comparison: PlanComparison;
}

function describe({ counts, dropped, otherParts }: PlanComparison): string {
  const differences = [
    counts.new > 0 && `${counts.new} new`,
    counts.different > 0 && `${counts.different} different`,
    dropped.length > 0 && `${dropped.length} no longer planned`,
    ...otherParts.map(name => `other ${name}`),
  ].filter(Boolean);
  return differences.length === 0
    ? 'the same changes'
    : `${differences.join(', ')}, and ${count(
        counts.same,
        'change',
      )} as before`;
}

export function SinceSuperseded(props: {
  superseded: Superseded;
  onlyNovel: boolean;
  onToggle: () => void;
}): JSX.Element {
  const { number, href, comparison } = props.superseded;
  const { counts, dropped } = comparison;
  return (
    <div
      className={`${styles.since} ${toneClass('accent')}`}
      role="group"
      aria-label="Since the superseded plan"
    >
      <div className={common.spread}>
        <div>
          Compared with <Link href={href}>run #{number}</Link>, which this one
          superseded: {describe(comparison)}.
          <Muted>Sensitive values are not compared.</Muted>
        </div>
        {counts.same > 0 && counts.new + counts.different > 0 && (
          <Toggle
            tone="accent"
            isOn={props.onlyNovel}
            onToggle={props.onToggle}
          >
            Only what differs
          </Toggle>
        )}
      </div>
      {dropped.length > 0 && (
        <Fold summary="No longer planned">
          {() => (
            <div className={common.tight}>
              <ChangeList
                resources={dropped}
                context={{
                  labelOf: resource => ({
                    ...changeLabel(resource),
                    word: `will not ${changeLabel(resource).word}`,
                    tone: 'neutral',
                  }),
                }}
              />
            </div>
          )}
        </Fold>
      )}
    </div>
  );
}
