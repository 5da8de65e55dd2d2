/** What a repository advertises. */
export interface RemoteRefs {
  defaultRef?: string;
  /** The commit of each branch and tag, by full name. */
  commits: Map<string, string>;
}

export type Resolution =
  | { ref: string; sha: string }
  | { ref?: undefined; problem: string };

/** Reads the output of `git ls-remote --symref`. */
export function parseRemoteRefs(output: string): RemoteRefs {
  const refs: RemoteRefs = { commits: new Map() };
  for (const line of output.split('\n')) {
    const [value, name] = line.split('\t');
    if (name === 'HEAD' && value.startsWith('ref: '))
      refs.defaultRef = value.slice('ref: '.length);
    // An annotated tag is listed twice, and the second line has its commit.
    else if (/^[0-9a-f]{40}$/.test(value))
      refs.commits.set(name.replace(/\^\{\}$/, ''), value);
  }
  return refs;
}

/** Finds the commit that a layer's `ref` means. No ref means the default branch. */
export function resolveRef(
  { defaultRef, commits }: RemoteRefs,
  wanted: string | null,
): Resolution {
  if (wanted !== null && /^[0-9a-f]{40}$/i.test(wanted)) {
    return { ref: wanted.toLowerCase(), sha: wanted.toLowerCase() };
  }
  let names = defaultRef ? [defaultRef] : [];
  if (wanted !== null) {
    names = /^refs\/(heads|tags)\//.test(wanted)
      ? [wanted]
      : [`refs/heads/${wanted}`, `refs/tags/${wanted}`];
  }
  const found = names.flatMap(ref => {
    const sha = commits.get(ref);
    return sha ? { ref, sha } : [];
  });
  if (found.length === 1) return found[0];
  if (found.length > 1) {
    return {
      problem: `"${wanted}" is both a branch and a tag. Write ${names.join(
        ' or ',
      )}.`,
    };
  }
  if (wanted === null)
    return { problem: 'The repository has no commit on its default branch.' };
  const hint = /^[0-9a-f]{7,39}$/i.test(wanted)
    ? ' A commit needs its full id of 40 digits.'
    : '';
  return { problem: `The repository has no branch or tag "${wanted}".${hint}` };
}
