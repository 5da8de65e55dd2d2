import {
  diffLines,
  type DiffNode,
} from '@strata/backstage-plugin-strata-common';
import { readPlan } from '../plan/planJson';
import { toPlanView } from '../plan/planView';

export function viewOf(plan: object) {
  return toPlanView(
    readPlan(
      JSON.stringify({ format_version: '1.2', planned_values: {}, ...plan }),
    ),
  );
}

export function resource(change: object, more: object = {}) {
  return {
    address: 't.n',
    mode: 'managed',
    type: 't',
    name: 'n',
    change: { actions: ['update'], ...change },
    ...more,
  };
}

/** A diff as compact text, one row to a line. */
export function draw(node: DiffNode) {
  const signs = { add: '+', remove: '-', change: '~', same: ' ' };
  return diffLines(node).map(
    line =>
      `${signs[line.action]}${' '.repeat(line.depth + 1)}${line.label}${
        line.before ? `${line.before} -> ` : ''
      }${line.text}${line.note ? ` # ${line.note}` : ''}${
        line.forcesReplacement ? ' !' : ''
      }`,
  );
}
