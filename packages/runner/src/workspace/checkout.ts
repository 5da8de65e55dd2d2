import { mkdir, open, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { mustRun, runProcess } from '../sandbox/process';

/**
 * Unpacks a bundle as a shallow work tree. Git runs outside the sandbox, so it
 * gets no configuration and never runs again once the repository's code has.
 */
export async function checkOut(options: {
  bundleFile: string;
  commit: string;
  directory: string;
  signal: AbortSignal;
}): Promise<void> {
  const { commit, directory, signal } = options;
  const env = {
    PATH: process.env.PATH ?? '',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
  };
  const git = (args: string[], stdin?: number): Promise<void> =>
    mustRun('unpack the commit', onLine =>
      runProcess(
        { program: 'git', args, cwd: directory, env },
        { stdin, onLine, signal },
      ),
    );

  await mkdir(directory, { recursive: true });
  await git(['init', '--quiet', '--template=']);
  await writeFile(join(directory, '.git', 'shallow'), `${commit}\n`);
  const bundle = await open(options.bundleFile);
  try {
    await git(['-c', 'core.fsync=none', 'index-pack', '--stdin'], bundle.fd);
  } finally {
    await bundle.close();
  }
  await git(['checkout', '--quiet', '--detach', commit]);
}
