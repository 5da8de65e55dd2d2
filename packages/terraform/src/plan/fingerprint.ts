import { hash } from 'node:crypto';
import {
  essence,
  type PlanView,
  type ResourceChange,
} from '@strata/backstage-plugin-strata-common';

// These are made from the redacted view, so they tell nothing of a secret.

export function resourceFingerprint(
  resource: Omit<ResourceChange, 'fingerprint'>,
): string {
  const {
    type,
    action,
    createsFirst,
    deposed,
    movedFrom,
    imported,
    cause,
    forcedBy,
    diff,
  } = resource;
  // Whatever an object holds, destroying it is the same act.
  const change = action === 'delete' ? null : essence(diff);
  const facts = [
    type,
    action,
    createsFirst,
    Boolean(deposed),
    movedFrom,
    imported,
    cause,
    forcedBy,
    change,
  ];
  return hash('sha256', JSON.stringify(facts), 'base64url').slice(0, 22);
}

/** Equal for two plans if reading one tells a reviewer what the other does. */
export function changesDigest(view: PlanView): string {
  const byAddress = (resources: ResourceChange[]): string[] =>
    resources
      .map(({ address, fingerprint }) => `${address} ${fingerprint}`)
      .sort();
  return hash(
    'sha256',
    JSON.stringify([
      byAddress(view.resources),
      byAddress(view.drift.filter(({ relevant }) => relevant)),
      view.outputs.map(({ key, node }) => [key, essence(node)]),
      view.checks.filter(
        ({ status }) => status === 'fail' || status === 'error',
      ),
      view.notices,
    ]),
  );
}
