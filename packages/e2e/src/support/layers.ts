import type { StrataClient } from '@strata/backstage-plugin-strata-common';
import { runReaches, type GitRepository } from '@strata/test-support';

/** Declares a demo layer at the repository's root, and waits for its plan. */
export async function planLayer(
  api: StrataClient,
  repository: GitRepository,
  name: string,
) {
  const layer = { project: 'demo', name };
  await api.putLayer(layer, { repository: repository.url, path: '.' });
  return runReaches(api, await api.plan(layer), 'needs-approval');
}

export async function applyLayer(
  api: StrataClient,
  repository: GitRepository,
  name: string,
) {
  const { id, planDigest } = await planLayer(api, repository, name);
  return runReaches(api, await api.approve(id, planDigest!), 'applied');
}
