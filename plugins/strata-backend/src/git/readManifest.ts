import { isUtf8 } from 'node:buffer';
import {
  describeManifestProblem,
  MANIFEST_FILE,
  MAX_MANIFEST_BYTES,
  parseManifest,
  shortSha,
  visible,
  clip,
  type LayerSpec,
} from '@strata/backstage-plugin-strata-common';
import type { Mirror } from './mirror';

const NEAR_MISSES = ['strata.yml', 'Strata.yaml', '.strata.yaml'];

export type ManifestReading =
  | { specs: LayerSpec[]; problem?: undefined }
  | { specs?: undefined; problem: string };

export async function readManifest(
  mirror: Mirror,
  sha: string,
): Promise<ManifestReading> {
  const [file, ...others] = await mirror.lookUp(
    [MANIFEST_FILE, ...NEAR_MISSES].map(name => `${sha}:${name}`),
  );
  if (file?.type !== 'blob') {
    const nearMiss = NEAR_MISSES.find((_, index) => others[index]);
    const advice = nearMiss
      ? `Rename ${nearMiss}.`
      : 'Commit one that lists the layers.';
    return {
      problem: `The repository has no ${MANIFEST_FILE} at its root (commit ${shortSha(
        sha,
      )}). ${advice}`,
    };
  }
  if (file.size > MAX_MANIFEST_BYTES) {
    return {
      problem: `${MANIFEST_FILE} is larger than the limit of ${
        MAX_MANIFEST_BYTES / 2 ** 20
      } MiB.`,
    };
  }
  const bytes = await mirror.read(file);
  if (!isUtf8(bytes))
    return { problem: `${MANIFEST_FILE} is not UTF-8 text. Save it as UTF-8.` };
  const { layers, problems } = parseManifest(bytes.toString());
  if (layers) return { specs: layers };
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : '';
  return {
    problem: `${visible(
      clip(describeManifestProblem(problems[0]), 500),
    )}${more}.`,
  };
}
