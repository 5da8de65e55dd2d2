import type { Json, Outputs } from '@strata/backstage-plugin-strata-common';
import type { Secrets } from './secrets';

interface RawOutput {
  name: string;
  value?: Json;
  sensitive?: boolean;
}

/** An output that holds a copy of a secret is sensitive, although the engine does not say so. */
export function toOutputs(outputs: RawOutput[], secrets: Secrets): Outputs {
  return Object.fromEntries(
    outputs
      .filter(({ value }) => (value ?? null) !== null)
      .map(({ name, value, sensitive }) => [
        name,
        sensitive || secrets.occurIn(value)
          ? { sensitive: true }
          : { value, sensitive: false },
      ]),
  );
}
