import { join } from 'node:path';
import { layerDirectory, readInside } from '../workspace/layout';
import type { StateSpool } from './spool';

/** Spools the state that the engine leaves behind when it cannot save it, if it has left any. */
export async function rescueErroredState(
  workDirectory: string,
  layerPath: string,
  spool: StateSpool,
): Promise<string | undefined> {
  const state = await readInside(
    workDirectory,
    join(layerDirectory(layerPath), 'errored.tfstate'),
  );
  if (state !== undefined) await spool.add(state, 'recovery');
  return state;
}
