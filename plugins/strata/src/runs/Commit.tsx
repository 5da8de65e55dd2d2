import { Link } from '@backstage/ui';
import {
  shortSha,
  type CommitInfo,
} from '@strata/backstage-plugin-strata-common';
import { Code } from '../common/Layout';

export function Commit({
  commit,
  url,
}: {
  commit: CommitInfo;
  url?: string;
}): JSX.Element {
  const sha = <Code>{shortSha(commit.sha)}</Code>;
  return (
    <span>
      {url ? (
        <Link href={url} target="_blank" rel="noreferrer">
          {sha}
        </Link>
      ) : (
        sha
      )}{' '}
      {commit.subject}
    </span>
  );
}
