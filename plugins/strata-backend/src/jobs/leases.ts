import type { Controller } from '../controller/controller';
import { finishJob } from './finish';

/**
 * Ends jobs whose runners have gone silent. Silence counts only while this
 * replica has been watching without a break, so that the downtime of the
 * backend or its database, or a laptop's sleep, expires no lease.
 */
export class LeaseWatch {
  /** How often `check` must be called. */
  readonly intervalMs: number;
  #watchingSince = 0;
  #lastLookAt = -Infinity;

  constructor(
    private readonly controller: Controller,
    private readonly leaseMs: number,
  ) {
    this.intervalMs = leaseMs / 6;
  }

  async check(): Promise<void> {
    const { controller, leaseMs } = this;
    const expired = await controller
      .db('jobs')
      .where({ status: 'running' })
      .where('lease_expires_at', '<', controller.now())
      .select('id', 'layer_id');
    const now = controller.now();
    if (now - this.#lastLookAt > leaseMs / 2) this.#watchingSince = now;
    this.#lastLookAt = now;
    if (now - this.#watchingSince < leaseMs) return;

    for (const { id, layer_id } of expired) {
      await controller.change(layer_id, async (step, snapshot) => {
        // A heartbeat takes no layer lock, so the job's own row decides which came first.
        const [job] = await step
          .trx('jobs')
          .where({ id, status: 'running' })
          .where('lease_expires_at', '<', step.now)
          .forUpdate();
        if (!job) return;
        const reason = `Its runner has not been heard from for ${
          leaseMs / 1000
        } s.`;
        await finishJob(step, snapshot, job, {
          outcome: 'lost',
          reason,
          diagnostics: [],
        });
      });
    }
  }
}
