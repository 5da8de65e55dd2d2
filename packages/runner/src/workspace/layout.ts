import { readFile, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { ignoreMissing } from '../jobFiles';

/** What a work directory holds. All of it is within reach of the repository's code. */
export const WORK = {
  repository: 'repo',
  plan: 'plan.tfplan',
  variables: 'variables.tfvars.json',
  cliConfig: 'cli.tfrc',
};

export function layerDirectory(layerPath: string): string {
  return join(WORK.repository, layerPath);
}

export class EscapingPathError extends Error {}

/** The real place of a path in the work directory. No link may lead the runner out of it. */
export async function resolveInside(
  workDirectory: string,
  path: string,
): Promise<string | undefined> {
  const real = await realpath(join(workDirectory, path)).catch(ignoreMissing);
  if (real === undefined) return undefined;
  if (real.startsWith((await realpath(workDirectory)) + sep)) return real;
  throw new EscapingPathError(`${path} leads out of the repository.`);
}

/** Reads a regular file of the work directory, if there is one. */
export async function readInside(
  workDirectory: string,
  path: string,
): Promise<string | undefined> {
  const real = await resolveInside(workDirectory, path);
  return real && (await stat(real)).isFile()
    ? readFile(real, 'utf8')
    : undefined;
}
