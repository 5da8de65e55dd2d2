import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';

export function isoTime(ms: number): string;
export function isoTime(ms: number | null): string | undefined;
export function isoTime(ms: number | null): string | undefined {
  return ms === null ? undefined : new Date(ms).toISOString();
}

/** A blob that is unreadable from its start gives an error. Later damage cuts the connection. */
export async function sendBlob(
  response: Response,
  type: string,
  blob: Readable,
  encoding?: 'gzip',
): Promise<void> {
  await once(blob, 'readable');
  if (encoding) response.set('content-encoding', encoding);
  await pipeline(blob, response.type(type).set('cache-control', 'no-store'));
}
