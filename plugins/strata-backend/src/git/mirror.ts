import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  clip,
  visible,
  type CommitInfo,
} from '@strata/backstage-plugin-strata-common';
import { GitError, runGit, streamGit, type GitOptions } from './command';
import { parseRemoteRefs, type RemoteRefs } from './refs';

const LIST_TIMEOUT_MS = 30_000;
const TRANSFER_TIMEOUT_MS = 10 * 60_000;

export interface GitObject {
  id: string;
  type: string;
  size: number;
}

/**
 * This replica's shallow copy of a repository: a cache that can be deleted at
 * any time. It has no work tree, so none of the repository's code can run.
 */
export class Mirror {
  constructor(
    private readonly directory: string,
    private readonly url: string,
    private readonly signal: AbortSignal,
  ) {}

  async listRefs(): Promise<RemoteRefs> {
    if (!existsSync(join(this.directory, 'HEAD'))) {
      await mkdir(this.directory, { recursive: true, mode: 0o700 });
      await this.#git(['init', '--quiet', '--bare', '--template=']);
    }
    const args = [
      'ls-remote',
      '--symref',
      '--',
      this.url,
      'HEAD',
      'refs/heads/*',
      'refs/tags/*',
    ];
    return parseRemoteRefs(
      await this.#git(args, { timeoutMs: LIST_TIMEOUT_MS }),
    );
  }

  /** Makes the commit and its files present, without its history. */
  async fetch(ref: string, sha: string): Promise<void> {
    // The slot is set last, so that it never names a commit that is only partly here.
    const slot = `refs/strata/${createHash('sha256')
      .update(ref)
      .digest('hex')}`;
    const [present] = await this.lookUp([slot]);
    if (present?.id === sha) return;
    try {
      await this.#git([
        ...[
          '-c',
          'gc.autoDetach=false',
          'fetch',
          '--quiet',
          '--depth=1',
          '--no-tags',
        ],
        ...['--', this.url, `+${sha}:${slot}`],
      ]);
    } catch (error) {
      // A crash in an earlier fetch leaves a lock file that would fail every later one.
      if (error instanceof GitError && error.message.includes('.lock')) {
        await rm(this.directory, { recursive: true, force: true });
      }
      throw error;
    }
  }

  /** Looks up names such as `COMMIT:PATH`. No symbolic link is followed. */
  async lookUp(names: string[]): Promise<(GitObject | undefined)[]> {
    const output = await this.#git(['cat-file', '--batch-check'], {
      input: `${names.join('\n')}\n`,
    });
    return output.split('\n', names.length).map(line => {
      const [, id, type, size] =
        /^([0-9a-f]{40}) (\w+) (\d+)$/.exec(line) ?? [];
      return id ? { id, type, size: Number(size) } : undefined;
    });
  }

  async describe(sha: string): Promise<CommitInfo> {
    const output = await this.#git([
      'log',
      '-1',
      '--format=%an%n%s',
      `${sha}^{commit}`,
      '--',
    ]);
    const [author, subject = ''] = output
      .split('\n')
      .map(text => visible(clip(text, 200)));
    return { sha, author, subject };
  }

  read(blob: GitObject): Promise<Buffer> {
    return runGit(['cat-file', 'blob', blob.id], this.#options({}));
  }

  /** A pack of the commit's own objects, and of no parent's. */
  async *pack(sha: string): AsyncGenerator<Buffer> {
    const objects = await this.#git([
      'rev-list',
      '--objects',
      '--no-object-names',
      '--no-walk',
      sha,
    ]);
    yield* streamGit(
      ['pack-objects', '--quiet', '--stdout', '--window=0'],
      this.#options({ input: objects }),
    );
  }

  async #git(
    args: string[],
    options: Partial<GitOptions> = {},
  ): Promise<string> {
    return (await runGit(args, this.#options(options))).toString();
  }

  #options(options: Partial<GitOptions>): GitOptions {
    return {
      gitDirectory: this.directory,
      signal: this.signal,
      timeoutMs: TRANSFER_TIMEOUT_MS,
      ...options,
    };
  }
}
