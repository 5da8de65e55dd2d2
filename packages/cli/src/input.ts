import { readFile, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';

/** Node cannot hold a much longer string. */
const MAX_BYTES = 500 * 1024 * 1024;

const REASONS: Record<string, string> = {
  EACCES: 'It may not be read.',
  EISDIR: 'It is a directory.',
  ENOENT: 'There is no such file.',
};

/**
 * The text of a file, or of standard input for `-`.
 *
 * @param advice - What to do about a file that is not text.
 */
export async function readText(file: string, advice: string): Promise<string> {
  try {
    if (file !== '-' && (await stat(file)).size > MAX_BYTES) {
      throw new Error(
        `It is larger than the limit of ${MAX_BYTES / 2 ** 20} MiB.`,
      );
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(
      await (file === '-' ? buffer(process.stdin) : readFile(file)),
    );
  } catch (error) {
    const code =
      error instanceof Error && 'code' in error ? String(error.code) : '';
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA')
      throw new Error(`It is not UTF-8 text. ${advice}`);
    throw REASONS[code] ? new Error(REASONS[code]) : error;
  }
}
