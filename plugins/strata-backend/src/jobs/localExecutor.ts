import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, writeFileSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import {
  resolvePackagePath,
  type LoggerService,
} from '@backstage/backend-plugin-api';
import { toError } from '@backstage/errors';
import type { RunnerTicket } from '@strata/backstage-plugin-strata-common';
import { pick } from 'lodash';
import type { LocalSettings } from '../config/settings';
import type { Claim } from './claim';

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Runs jobs on the backend's machine. Runners are detached, so they outlive
 * the backend, and everything about them is on disk for its next start.
 */
export class LocalExecutor {
  readonly #jobsDirectory: string;
  /** The jobs whose first runner is a child of this process, and has not exited. */
  readonly #children = new Set<string>();
  readonly #revived = new Set<string>();

  constructor(
    private readonly options: {
      settings: LocalSettings;
      workDirectory: string;
      runnerUrl: () => Promise<string>;
      logger: LoggerService;
    },
  ) {
    this.#jobsDirectory = join(options.workDirectory, 'jobs');
  }

  async start({ jobId, runId, project, token }: Claim): Promise<void> {
    const { settings, workDirectory } = this.options;
    const ticket: RunnerTicket = {
      url: await this.options.runnerUrl(),
      token,
      workDirectory: join(workDirectory, 'runs', runId),
      engines: settings.engines,
      sandbox:
        project.sandbox === 'none'
          ? { kind: 'none' }
          : {
              kind: 'bubblewrap',
              program: settings.bubblewrap,
              hide: [process.cwd(), workDirectory],
            },
      providerMirror: project.providerMirror && resolve(project.providerMirror),
    };
    const directory = join(this.#jobsDirectory, jobId);
    this.#children.add(jobId);
    await mkdir(directory, { recursive: true, mode: 0o700 });
    await writeFile(join(directory, 'job.json'), JSON.stringify(ticket), {
      mode: 0o600,
    });
    await this.#spawn(jobId);
  }

  /**
   * Starts a runner again, once, for each job whose runner has died. That one
   * runs no engine: it hands in the state that is on disk, and reports.
   */
  async reviveAll(): Promise<void> {
    if (!existsSync(this.#jobsDirectory)) return;
    for (const jobId of await readdir(this.#jobsDirectory)) {
      const pid = await readFile(
        join(this.#jobsDirectory, jobId, 'pid'),
        'utf8',
      ).catch(() => '');
      if (!isAlive(Number(pid))) await this.#revive(jobId);
    }
  }

  async #revive(jobId: string): Promise<void> {
    const directory = join(this.#jobsDirectory, jobId);
    if (this.#children.has(jobId) || this.#revived.has(jobId)) return;
    if (!existsSync(join(directory, 'job.json'))) return;
    this.#revived.add(jobId);
    this.options.logger.warn(
      `A runner ended early. Collecting what it left in ${directory}`,
    );
    await this.#spawn(jobId);
  }

  async #spawn(jobId: string): Promise<void> {
    const directory = join(this.#jobsDirectory, jobId);
    const program = resolvePackagePath(
      '@strata/runner',
      'dist',
      'strata-runner.cjs',
    );
    if (!existsSync(program))
      throw new Error(`The runner is not built: ${program} is missing.`);
    const isTls = (await this.options.runnerUrl()).startsWith('https:');
    // A file, because a pipe would break when the backend stops.
    const log = openSync(join(directory, 'runner.log'), 'a', 0o600);
    const child = spawn(process.execPath, [program, 'job', directory], {
      detached: true,
      stdio: ['ignore', log, log],
      // Loading extra certificates slows Node's start, so only a runner that speaks TLS gets them.
      env: pick(process.env, 'PATH', isTls ? 'NODE_EXTRA_CA_CERTS' : []),
    });
    closeSync(log);
    child.unref();
    child.once('exit', () => {
      this.#children.delete(jobId);
      this.#revive(jobId).catch(error =>
        this.options.logger.error('Could not start a runner', toError(error)),
      );
    });
    if (child.pid) writeFileSync(join(directory, 'pid'), String(child.pid));
    await once(child, 'spawn');
  }
}
