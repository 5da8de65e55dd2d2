import {
  clip,
  MAX_INDEXED_LENGTH,
  MAX_INDEXED_RESOURCES,
  member,
  visible,
  type IndexedResource,
  type Json,
} from '@strata/backstage-plugin-strata-common';
import { managedResources, type PlanJson } from './plan/planJson';
import { scrubAddress } from './plan/resourceChange';
import type { Secrets } from './secrets';
import type { State } from './state';

/** The attributes by which people look for a resource. No other value leaves the state. */
const IDENTIFYING = [
  'name',
  'bucket',
  'identifier',
  'function_name',
  'domain_name',
  'fqdn',
  'filename',
  'id',
  'arn',
  'self_link',
];

interface Instance {
  address: string;
  type: string;
  values?: Json;
}

function toIndex(instances: Instance[], secrets: Secrets): IndexedResource[] {
  const fit = (text: string): string => clip(visible(text), MAX_INDEXED_LENGTH);
  return instances
    .slice(0, MAX_INDEXED_RESOURCES)
    .map(({ address, type, values }) => {
      const identifiers = [
        member(member(values, 'tags'), 'Name'),
        ...IDENTIFYING.map(name => member(values, name)),
      ]
        .filter(value => typeof value === 'string')
        .filter(value => value !== '' && !secrets.occurIn(value));
      return {
        address: fit(scrubAddress(address, secrets)),
        type: fit(type),
        identifiers: [...new Set(identifiers)].map(fit),
      };
    });
}

/** The resources that a plan starts from. */
export function indexPlan(plan: PlanJson, secrets: Secrets): IndexedResource[] {
  return toIndex(managedResources(plan), secrets);
}

export function indexState(state: State, secrets: Secrets): IndexedResource[] {
  const instances = state.resources
    .filter(({ mode }) => mode === 'managed')
    .flatMap(({ module, type, name, instances: all }) =>
      all.map(({ index_key: key, attributes }) => ({
        address: `${module ? `${module}.` : ''}${type}.${name}${
          key === undefined ? '' : `[${JSON.stringify(key)}]`
        }`,
        type,
        values: attributes,
      })),
    );
  return toIndex(instances, secrets);
}
