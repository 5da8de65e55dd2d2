import { ConflictError } from '@backstage/errors';
import type { Caller } from '../access/caller';
import type { Controller } from '../controller/controller';
import { stateQuestion } from '../controller/gates';
import { updateLayer } from '../controller/transitions';
import type { LayerRow } from '../database/tables';
import { adoptable } from '../layers/present';

function stateOf(layer: LayerRow): Partial<LayerRow> {
  const {
    state_id,
    state_version,
    state_address,
    applied_path,
    resources,
    index_digest,
  } = layer;
  return {
    state_id,
    state_version,
    state_address,
    applied_path,
    resources,
    index_digest,
  };
}

/**
 * Answers a layer's state question. No state is deleted either way: adopting
 * swaps the two layers' states, and going on without one only records who said so.
 *
 * @param adopt - The `project/name` of the removed layer to take the state of.
 */
export async function chooseState(
  controller: Controller,
  caller: Caller,
  layerId: string,
  adopt: string | null,
): Promise<void> {
  await controller.change(layerId, async (step, snapshot) => {
    const { layer, run } = snapshot;
    caller.require(layer, 'manage');
    if (!run || stateQuestion(snapshot) === undefined) {
      throw new ConflictError(
        `There is no open question about the state of ${layer.key}.`,
      );
    }
    if (adopt === null) {
      await updateLayer(step, layer, {
        starts_empty_by: caller.id,
        state_address: run.state_address,
        resources: run.prior_resources ?? 0,
      });
      return;
    }

    const id = adoptable(snapshot).find(({ key }) => key === adopt)?.id;
    // Read again under its own lock: another layer may be adopting it, or its name coming back.
    const [donor] = id
      ? await step
          .trx('layers')
          .where({ id, lock_run_id: null })
          .whereNotNull('removed_at')
          .forUpdate()
      : [];
    if (!donor?.resources)
      throw new ConflictError(
        `${layer.key} cannot take over the state of ${adopt}.`,
      );
    await updateLayer(step, layer, stateOf(donor));
    await updateLayer(step, donor, {
      ...stateOf(layer),
      starts_empty_by: null,
      due: 1,
    });
  });
}
