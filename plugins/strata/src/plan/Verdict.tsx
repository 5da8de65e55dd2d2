import CheckCircleIcon from '@material-ui/icons/CheckCircle';
import WarningIcon from '@material-ui/icons/Warning';
import {
  verdictOn,
  visible,
  type PlanView,
} from '@strata/backstage-plugin-strata-common';
import { toneClass } from '../common/Status';
import styles from './plan.module.css';

export function Verdict({ plan }: { plan: PlanView }): JSX.Element {
  const { tone, text } = verdictOn(plan);
  return (
    <div className={`${styles.verdict} ${toneClass(tone)}`}>
      {tone === 'positive' ? <CheckCircleIcon /> : <WarningIcon />}
      <div>
        <strong>{text}</strong>
        {plan.notices.map((notice, index) => (
          <div key={index}>{visible(notice)}</div>
        ))}
      </div>
    </div>
  );
}
