import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MANAGED_STATE } from '@strata/backstage-plugin-strata-common';
import {
  isConfigurationFile,
  mayDeclareBackend,
  readBackend,
  type Backend,
} from '@strata/terraform';
import type { Job } from '../context';
import type { EngineCommands } from '../engine';
import { serveState } from '../state/server';
import { layerDirectory, readInside, resolveInside } from '../workspace/layout';

const OVERRIDE = 'terraform {\n  backend "http" {}\n}\n';

export interface Initialised {
  stateAddress: string;
  committedState?: string;
}

/** The last override file wins, so ours must sort after every file of the user's. */
function overrideName(files: string[]): string {
  const last = ['zz', ...files].sort((a, b) =>
    Buffer.compare(Buffer.from(a), Buffer.from(b)),
  );
  return `${last.at(-1)}_strata_override.tf`;
}

/**
 * Runs `init` against the backend that the code declares or, with none or
 * `local`, against managed state. Resolves to nothing if `init` fails.
 */
export async function initialise(
  job: Job,
  engine: EngineCommands,
  storedState: string | undefined,
): Promise<Initialised | undefined> {
  const { workDirectory } = job.ticket;
  const layer = layerDirectory(job.assignment.path);
  const read = (name: string): Promise<string | undefined> =>
    readInside(workDirectory, join(layer, name));
  const effectiveBackend = async (): Promise<Backend | undefined> =>
    readBackend((await read('.terraform/terraform.tfstate')) ?? '{}');
  /** A state file in the work tree makes `init` ask whether to migrate it. */
  const takeOut = async (name: string): Promise<string | undefined> => {
    const text = await read(name);
    const real =
      text !== undefined &&
      (await resolveInside(workDirectory, join(layer, name)));
    if (real) await rm(real);
    return text?.trim() ? text : undefined;
  };

  const files = (await readdir(join(workDirectory, layer))).filter(
    isConfigurationFile,
  );
  if (files.length === 0) {
    throw new Error(
      `${job.assignment.path} holds no .tf or .tofu file. Correct the layer's path, or add a root module there.`,
    );
  }
  let committedState = await takeOut('terraform.tfstate');

  const texts = await Promise.all(files.map(read));
  if (texts.some(text => mayDeclareBackend(text ?? ''))) {
    if ((await engine.stream('init')) !== 0) return undefined;
    const declared = await effectiveBackend();
    if (declared && declared.type !== 'local')
      return { stateAddress: declared.address };
    if (declared?.localPath)
      committedState = (await takeOut(declared.localPath)) ?? committedState;
  }

  if (storedState !== undefined) committedState = undefined;
  if (committedState)
    job.log.say(
      'Starting from the state file that is committed in the repository.',
    );
  engine.stateEnvironment = (
    await serveState(storedState ?? committedState)
  ).environment;
  await writeFile(join(workDirectory, layer, overrideName(files)), OVERRIDE, {
    flag: 'wx',
  });
  if ((await engine.stream('init', '-reconfigure')) !== 0) return undefined;
  const effective = await effectiveBackend();
  if (effective?.type !== 'http' || effective.hasUrl) {
    throw new Error(
      `Strata manages this layer's state, but an override file chooses the "${effective?.type}" backend.`,
    );
  }
  return { stateAddress: MANAGED_STATE, committedState };
}
