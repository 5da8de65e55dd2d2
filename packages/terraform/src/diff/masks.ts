import {
  isJsonObject,
  member,
  type Json,
} from '@strata/backstage-plugin-strata-common';

/** One side of a change: a value and the engine's masks for it. */
export interface Side {
  value?: Json;
  sensitive?: Json;
  unknown?: Json;
}

/** The mask of a child. `true` covers the whole subtree. */
function childMask(
  mask: Json | undefined,
  key: string | number,
): Json | undefined {
  return mask === true ? true : member(mask, key);
}

export function child(side: Side, key: string | number): Side {
  return {
    value: member(side.value, key),
    sensitive: childMask(side.sensitive, key),
    unknown: childMask(side.unknown, key),
  };
}

/** Whether the mask marks anything, at any depth. */
export function marksAny(mask: Json | undefined): boolean {
  if (Array.isArray(mask) || isJsonObject(mask)) {
    return Object.values(mask).some(marksAny);
  }
  return mask === true;
}

/** Whether some part of the value is both sensitive and not yet known. */
export function hasUnknownSecret(side: Side): boolean {
  if (side.sensitive === true) return marksAny(side.unknown);
  if (side.unknown === true) return marksAny(side.sensitive);
  const { sensitive } = side;
  return (
    (Array.isArray(sensitive) || isJsonObject(sensitive)) &&
    Object.keys(sensitive).some(key => hasUnknownSecret(child(side, key)))
  );
}

/** Text that is equal for equal values, whatever the order of their keys. */
export function signature(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(signature).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value) ?? '';
  const members = Object.keys(value)
    .sort()
    .map(key => `${JSON.stringify(key)}:${signature(value[key])}`);
  return `{${members.join()}}`;
}
