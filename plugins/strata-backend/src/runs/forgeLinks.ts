import type { ScmIntegrationRegistry } from '@backstage/integration';
import type { Diagnostic } from '@strata/backstage-plugin-strata-common';

/** Where each kind of forge shows a commit, and a file at a commit. */
const LAYOUTS = new Map([
  ['github', { commit: 'commit', file: 'blob', line: 'L' }],
  ['gitlab', { commit: '-/commit', file: '-/blob', line: 'L' }],
  ['gitea', { commit: 'commit', file: 'src/commit', line: 'L' }],
  ['bitbucketCloud', { commit: 'commits', file: 'src', line: 'lines-' }],
]);

export interface ForgeLinks {
  commit: string;
  line(place: Pick<Diagnostic, 'file' | 'line'>): string | undefined;
}

/** Strata shows no source itself: code can hold the default of a sensitive variable. */
export function forgeLinks(
  integrations: ScmIntegrationRegistry,
  repository: string,
  sha: string,
): ForgeLinks | undefined {
  const layout = LAYOUTS.get(integrations.byUrl(repository)?.type ?? '');
  if (!layout) return undefined;
  const base = repository.replace(/\.git$/, '');
  return {
    commit: `${base}/${layout.commit}/${sha}`,
    line({ file, line }) {
      const parts = file?.split('/');
      // Downloaded modules and the runner's own files are not in the repository.
      if (!parts || parts.some(part => part === '..' || part === '.terraform'))
        return undefined;
      return `${base}/${layout.file}/${sha}/${parts
        .map(encodeURIComponent)
        .join('/')}#${layout.line}${line ?? 1}`;
    },
  };
}
