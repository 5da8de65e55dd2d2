import { InputError } from '@backstage/errors';
import { shortSha } from '@strata/backstage-plugin-strata-common';
import { groupBy } from 'lodash';
import type { LayerRow } from '../database/tables';
import { GitError } from './command';
import type { Mirror } from './mirror';
import { resolveRef, type RemoteRefs } from './refs';

export const TARGET_COLUMNS = [
  'id',
  'path',
  'ref',
  'spec_digest',
  'resolved_ref',
  'sha',
  'problem',
] as const;

export type TargetedLayer = Pick<LayerRow, (typeof TARGET_COLUMNS)[number]>;

/** What a layer is to be planned at, or why there is no such thing. */
export type Target = Pick<
  LayerRow,
  'resolved_ref' | 'sha' | 'commit_info' | 'files_digest' | 'problem'
>;

export interface Move {
  layers: TargetedLayer[];
  target: Target;
}

function nowhere(layers: TargetedLayer[], problem: string): Move {
  return {
    layers: layers.filter(layer => layer.problem !== problem),
    target: {
      resolved_ref: null,
      sha: null,
      commit_info: null,
      files_digest: null,
      problem,
    },
  };
}

async function moveTo(
  mirror: Mirror,
  ref: string,
  sha: string,
  layers: TargetedLayer[],
): Promise<Move[]> {
  const [tree, ...directories] = await mirror.lookUp(
    ['.', ...layers.map(layer => layer.path)].map(
      path => `${sha}:${path === '.' ? '' : path}`,
    ),
  );
  const commit = {
    resolved_ref: ref,
    sha,
    commit_info: JSON.stringify(await mirror.describe(sha)),
  };
  const found: TargetedLayer[] = [];
  // A layer can read any file of the repository, so the whole tree is its input.
  const moves: Move[] = [
    {
      layers: found,
      target: { ...commit, files_digest: tree?.id ?? null, problem: null },
    },
  ];
  layers.forEach((layer, index) => {
    const type = directories[index]?.type;
    if (type === 'tree') found.push(layer);
    else {
      const problem = type
        ? `${
            layer.path
          } is a file or link, not a directory, at commit ${shortSha(
            sha,
          )}. Correct the layer's path.`
        : `The directory ${layer.path} does not exist at commit ${shortSha(
            sha,
          )}. Correct the layer's path, or commit the directory.`;
      moves.push({
        layers: [layer],
        target: { ...commit, files_digest: null, problem },
      });
    }
  });
  return moves;
}

/** Works out the new target of each layer whose ref has moved. A ref that fails stops no other. */
export async function findMoves(
  mirror: Mirror,
  refs: RemoteRefs,
  layers: TargetedLayer[],
  storeBundle: (sha: string) => Promise<void>,
): Promise<Move[]> {
  const moves: Move[][] = [];
  for (const group of Object.values(
    groupBy(layers, layer => `ref ${layer.ref ?? ''}`),
  )) {
    const resolution = resolveRef(refs, group[0].ref);
    if (resolution.ref === undefined) {
      moves.push([nowhere(group, resolution.problem)]);
      continue;
    }
    const { ref, sha } = resolution;
    const behind = group.filter(
      layer => layer.sha !== sha || layer.resolved_ref !== ref,
    );
    if (behind.length === 0) continue;
    try {
      await mirror.fetch(ref, sha);
      await storeBundle(sha);
      moves.push(await moveTo(mirror, ref, sha, behind));
    } catch (error) {
      if (!(error instanceof GitError || error instanceof InputError))
        throw error;
      moves.push([nowhere(behind, `Could not fetch ${ref}: ${error.message}`)]);
    }
  }
  return moves.flat().filter(move => move.layers.length > 0);
}
