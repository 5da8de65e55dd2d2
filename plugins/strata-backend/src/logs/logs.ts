import { EventEmitter, once } from 'node:events';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { ConflictError, InputError } from '@backstage/errors';
import {
  MAX_LOG_LINES,
  type LogBatch,
  type LogPage,
} from '@strata/backstage-plugin-strata-common';
import type { Knex } from 'knex';
import type { JobRow } from '../database/tables';
import type { Keyring } from '../datastore/keyring';
import { ownerOf } from '../datastore/owners';

const PAGE_BYTES = 1024 * 1024;
const PAGE_CHUNKS = 500;
const WAIT_MS = 20_000;

/** Lines that another replica has stored announce themselves only in the database. */
const RECHECK_MS = 1000;

/** The log of each run: its jobs' lines in order, in encrypted chunks, addressed by line. */
export class Logs {
  readonly #appended = new EventEmitter().setMaxListeners(0);
  readonly #stop = new AbortController();

  constructor(private readonly db: Knex, private readonly keyring: Keyring) {}

  /** A batch that arrives twice is stored once. */
  async append(
    job: JobRow,
    { offset, lines, steps = [] }: LogBatch,
  ): Promise<void> {
    if (lines.length === 0 || offset < job.log_lines) return;
    if (offset + lines.length > MAX_LOG_LINES)
      throw new InputError('The log is at its limit.');
    const first = job.log_start + offset;
    const text = Buffer.from(JSON.stringify({ lines, steps }));
    const data = this.keyring.seal(
      ownerOf.log(job.run_id, first),
      deflateRawSync(text, { level: 1 }),
    );
    await this.db.transaction(async trx => {
      const advanced = await trx('jobs')
        .where({ id: job.id, status: 'running', log_lines: offset })
        .update({ log_lines: offset + lines.length });
      if (!advanced)
        throw new ConflictError('These lines do not continue the log.');
      await trx('log_chunks').insert({
        run_id: job.run_id,
        first_line: first,
        end_line: first + lines.length,
        size: text.length,
        data,
      });
    });
    this.#appended.emit(job.run_id);
  }

  async read(runId: string, offset: number): Promise<LogPage> {
    // In this order, a run that ends meanwhile cannot make a short page look complete.
    const run = await this.db('runs').where({ id: runId }).first('ended_at');
    const jobs = await this.db('jobs')
      .where({ run_id: runId })
      .select('status', 'log_lines');
    const hasEnded =
      Boolean(run?.ended_at) && jobs.every(job => job.status === 'ended');
    const length = jobs.reduce((total, job) => total + job.log_lines, 0);

    const following = this.db('log_chunks')
      .where({ run_id: runId })
      .where('end_line', '>', offset)
      .orderBy('end_line');
    let bytes = 0;
    const sizes =
      offset < length
        ? await following.clone().limit(PAGE_CHUNKS).pluck('size')
        : [];
    const fitting = sizes.filter(
      size => (bytes += size) - size < PAGE_BYTES,
    ).length;
    const chunks = fitting > 0 ? await following.limit(fitting) : [];
    const parts = chunks.map(({ first_line: first, data }) => {
      const text = inflateRawSync(
        this.keyring.open(ownerOf.log(runId, first), data),
      );
      const { lines, steps }: Required<LogBatch> = JSON.parse(text.toString());
      const seen = Math.max(0, offset - first);
      return {
        lines: lines.slice(seen),
        steps: steps.filter(step => step.line >= seen),
      };
    });
    const lines = parts.flatMap(part => part.lines);
    const steps = parts
      .flatMap(part => part.steps)
      .map(({ address, state }) => ({ address, state }));
    const nextOffset = offset + lines.length;
    return {
      lines,
      steps,
      nextOffset,
      complete: hasEnded && nextOffset >= length,
    };
  }

  /** Like `read`, but waits a while for lines to come. */
  async waitFor(
    runId: string,
    offset: number,
    gone: AbortSignal,
  ): Promise<LogPage> {
    const patience = AbortSignal.any([gone, this.#stop.signal]);
    for (const giveUpAt = Date.now() + WAIT_MS; ; ) {
      const signal = AbortSignal.any([
        patience,
        AbortSignal.timeout(RECHECK_MS),
      ]);
      const news = once(this.#appended, runId, { signal }).catch(() => {});
      const page = await this.read(runId, offset);
      if (
        page.lines.length > 0 ||
        page.complete ||
        patience.aborted ||
        Date.now() > giveUpAt
      )
        return page;
      await news;
    }
  }

  /** Answers those who are waiting, so that they do not keep the backend from stopping. */
  stop(): void {
    this.#stop.abort();
  }
}
