import { hash } from 'node:crypto';
import type { IndexedResource } from '@strata/backstage-plugin-strata-common';
import { chunk, sortBy } from 'lodash';
import { updateLayer, type Step } from '../controller/transitions';
import { BATCH_SIZE } from '../database/connect';
import type { LayerRow } from '../database/tables';

/** Pads numbers, so that `a[2]` comes before `a[10]`. */
function naturalOrder({ address }: IndexedResource): string {
  return address.replace(/\d+/g, digits => digits.padStart(10, '0'));
}

/** Records what the layer's state holds. The rows go with the state if another layer adopts it. */
export async function replaceIndex(
  step: Step,
  layer: LayerRow,
  index: IndexedResource[],
): Promise<void> {
  const { state_id } = layer;
  const rows = sortBy(index, naturalOrder).map(
    ({ address, type, identifiers }, position) => ({
      ...{ state_id, position, address, type },
      identifiers: JSON.stringify(identifiers),
      search: [address, ...identifiers].join('\n').toLowerCase(),
    }),
  );
  const digest = hash('sha256', JSON.stringify(rows));
  if (digest === layer.index_digest) return;
  await step.trx('resources').where({ state_id }).delete();
  for (const batch of chunk(rows, BATCH_SIZE))
    await step.trx('resources').insert(batch);
  await updateLayer(step, layer, { index_digest: digest });
}
