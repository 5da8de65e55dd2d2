import {
  RUN_ACTIONS,
  type Run,
  type RunListItem,
} from '@strata/backstage-plugin-strata-common';
import type { Caller } from '../access/caller';
import type { Controller } from '../controller/controller';
import type { Snapshot } from '../controller/snapshot';
import type { RunRow } from '../database/tables';
import { isoTime } from '../http/output';
import { fits, isEntitled, isOpen } from './allowances';

export function toRunListItem(run: RunRow): RunListItem {
  return {
    id: run.id,
    number: run.number,
    status: run.status,
    reason: run.reason,
    commit: run.sha,
    commitInfo: JSON.parse(run.commit_info),
    trigger: { kind: run.trigger, by: run.requested_by ?? undefined },
    planDigest: run.plan_digest ?? undefined,
    summary: run.summary ? JSON.parse(run.summary) : undefined,
    createdAt: isoTime(run.created_at),
    endedAt: isoTime(run.ended_at),
  };
}

function actionsOn(
  run: RunRow,
  snapshot: Snapshot,
  caller: Caller,
): Run['actions'] {
  return Object.fromEntries(
    RUN_ACTIONS.filter(action => fits(action, run)).map(action => {
      const entitled = isEntitled(action, caller, snapshot, run);
      return [
        action,
        entitled.allowed ? isOpen(action, snapshot, run) : entitled,
      ];
    }),
  );
}

export async function presentRun(
  controller: Controller,
  caller: Caller,
  id: string,
): Promise<Run> {
  const { db } = controller;
  const [run] = await db('runs').where({ id });
  const snapshot = await controller.snapshot(run.layer_id);
  const { project, name, latest_run_id: newest } = snapshot.layer;
  const approvals = await db('approvals')
    .where({ run_id: id })
    .orderBy('created_at');
  const jobs = await db('jobs').where({ run_id: id }).orderBy('created_at');
  return {
    ...toRunListItem(run),
    layer: { project, name },
    ref: run.ref,
    path: run.path,
    engine: run.engine,
    engineVersion: run.engine_version ?? undefined,
    hasPlan: run.view_blob !== null,
    diagnostics: JSON.parse(run.diagnostics ?? '[]'),
    approvals: approvals.map(row => ({
      by: row.approver,
      at: isoTime(row.created_at),
      planDigest: row.plan_digest,
    })),
    jobs: jobs.map(job => ({
      phase: job.phase,
      startedAt: isoTime(job.started_at),
      endedAt: isoTime(job.ended_at),
    })),
    newerRunId: newest && newest !== id ? newest : undefined,
    actions: actionsOn(run, snapshot, caller),
  };
}
