/** What encrypted data is bound to. These strings are part of the stored format. */
export const ownerOf = {
  bundle: (repositoryId: string, sha: string): string =>
    `bundle/${repositoryId}/${sha}`,
  log: (runId: string, firstLine: number): string =>
    `log/${runId}/${firstLine}`,
  outputs: (layerId: string): string => `outputs/${layerId}`,
  plan: (runId: string): string => `plan/${runId}`,
  state: (runId: string, seq: number): string => `state/${runId}/${seq}`,
  variables: (layerId: string): string => `variables/${layerId}`,
  view: (runId: string): string => `view/${runId}`,
};
