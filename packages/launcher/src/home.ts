import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The folder that holds all of the portal's data. */
export interface Home {
  directory: string;
  signInToken: string;
}

function secret(file: string, encoding: 'base64' | 'hex'): string {
  if (!existsSync(file)) {
    writeFileSync(file, `${randomBytes(32).toString(encoding)}\n`, {
      mode: 0o600,
      flush: true,
    });
  }
  return readFileSync(file, 'utf8').trim();
}

export function prepareHome(directory: string): Home {
  mkdirSync(join(directory, 'repos'), { recursive: true, mode: 0o700 });
  const keyFile = join(directory, 'encryption-key');
  if (
    !existsSync(keyFile) &&
    existsSync(join(directory, 'database', 'strata.sqlite'))
  ) {
    throw new Error(
      `${keyFile} is missing, and the stored state cannot be read without it. Put it back, or delete ${directory} to start again.`,
    );
  }
  secret(keyFile, 'base64');
  return {
    directory,
    signInToken: secret(join(directory, 'sign-in-token'), 'hex'),
  };
}
