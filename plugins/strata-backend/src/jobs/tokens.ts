import { createHash, randomBytes } from 'node:crypto';
import { AuthenticationError } from '@backstage/errors';
import type { Request } from 'express';
import type { Knex } from 'knex';
import type { JobRow } from '../database/tables';

export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

export function createToken(): string {
  return `strata-job-${randomBytes(32).toString('base64url')}`;
}

/** The job whose token the request carries. The job may have ended. */
export async function jobOf(db: Knex, request: Request): Promise<JobRow> {
  const token = /^Bearer (\S+)$/.exec(request.headers.authorization ?? '')?.[1];
  const job =
    token &&
    (await db('jobs')
      .where({ token_hash: hashToken(token) })
      .first());
  if (!job) throw new AuthenticationError('This needs the token of a job.');
  return job;
}
