import { hash } from 'node:crypto';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readDurationFromConfig, type Config } from '@backstage/config';
import { durationToMilliseconds } from '@backstage/types';
import {
  describeIssue,
  type Engine,
  type Phase,
} from '@strata/backstage-plugin-strata-common';
import { Projects, projectsSchema } from './projects';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const MAX_DURATION_MS = 7 * 24 * HOUR;

export interface JobSettings {
  maxConcurrent: number;
  timeoutMs: Record<Phase, number>;
  leaseMs: number;
}

export interface LocalSettings {
  bubblewrap: string;
  engines: Record<Engine, string>;
}

export interface Settings {
  projects: Projects;
  encryptionKeys: string[];
  workDirectory: string;
  pollIntervalMs: number;
  jobs: JobSettings;
  local: LocalSettings;
}

function duration(
  config: Config,
  key: string,
  fallback: number,
  least: number,
): number {
  if (!config.has(key)) return fallback;
  const ms = durationToMilliseconds(readDurationFromConfig(config, { key }));
  if (ms < least || ms > MAX_DURATION_MS) {
    throw new Error(`${key} must be between ${least / 1000} s and 7 days.`);
  }
  return ms;
}

/** Reads `strata` from the app's configuration. Any mistake in it stops the backend. */
export function readSettings(config: Config): Settings {
  const rawProjects = config.getOptional('strata.projects');
  const parsed = projectsSchema.safeParse(rawProjects);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const path = ['strata', 'projects', ...issue.path];
    throw new Error(
      `Invalid configuration: ${describeIssue({ ...issue, path })}`,
    );
  }
  const maxConcurrent =
    config.getOptionalNumber('strata.jobs.maxConcurrent') ?? 4;
  if (!Number.isInteger(maxConcurrent) || maxConcurrent < 1) {
    throw new Error(
      'strata.jobs.maxConcurrent must be a whole number of at least 1.',
    );
  }
  return {
    projects: new Projects(
      parsed.data,
      hash('sha256', JSON.stringify(rawProjects ?? {})),
    ),
    encryptionKeys:
      config.getOptionalStringArray('strata.encryption.keys') ?? [],
    workDirectory: resolve(
      config.getOptionalString('strata.workDirectory') ??
        join(homedir(), '.cache', 'strata'),
    ),
    pollIntervalMs: duration(config, 'strata.git.pollInterval', MINUTE, 100),
    jobs: {
      maxConcurrent,
      timeoutMs: {
        plan: duration(config, 'strata.jobs.planTimeout', HOUR, 1000),
        apply: duration(config, 'strata.jobs.applyTimeout', 6 * HOUR, 1000),
      },
      leaseMs: duration(config, 'strata.jobs.lease', MINUTE, 3000),
    },
    local: {
      bubblewrap:
        config.getOptionalString('strata.local.bubblewrap') ?? 'bwrap',
      engines: {
        opentofu:
          config.getOptionalString('strata.local.engines.opentofu') ?? 'tofu',
        terraform:
          config.getOptionalString('strata.local.engines.terraform') ??
          'terraform',
      },
    },
  };
}
