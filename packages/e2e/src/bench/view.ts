import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from '@strata/test-support';
import { ROOT } from '../startedPortal';
import { ms, printTable, ratio, Samples } from './measure';

const ROUNDS = 3;
const BYTES_PER_RESOURCE = 3390;

/** Like a cloud resource: tags, rules, a JSON policy, a script, a secret, and an id past 2^53. */
function attributes(index: number, revision: number): object {
  const token = (salt: string): string =>
    createHash('sha256').update(`${salt}${index}`).digest('hex');
  return {
    id: token('id').slice(0, 20),
    account: JSON.rawJSON(`9007199254740993${index}`),
    password: token(`password${revision}`),
    tags: { Name: `server-${index}`, revision: String(revision) },
    rules: [22, 80, 443, 8000 + revision].map(port => ({
      port,
      protocol: 'tcp',
      from: [`10.${index % 256}.0.0/16`],
    })),
    policy: JSON.stringify({
      Statement: ['Get', 'Put', `List${revision}`].map(verb => ({
        Action: `s3:${verb}`,
        Resource: `arn:${index}`,
      })),
    }),
    script: [
      '#!/bin/sh',
      'set -e',
      `echo ${token('script')}`,
      `install app ${revision}`,
      'start app',
      '',
    ].join('\n'),
  };
}

/** Every resource changes, which is the most work for the size. */
function syntheticPlan(resources: number): string {
  const mask = { password: true };
  const each = (make: (index: number) => object): object[] =>
    Array.from({ length: resources }, (_, index) => ({
      address: `cloud_server.s[${index}]`,
      mode: 'managed',
      type: 'cloud_server',
      name: 's',
      index,
      ...make(index),
    }));
  const values = (revision: number): object => ({
    root_module: {
      resources: each(index => ({
        values: attributes(index, revision),
        sensitive_values: mask,
      })),
    },
  });
  return JSON.stringify({
    format_version: '1.2',
    planned_values: values(2),
    prior_state: { values: values(1) },
    resource_changes: each(index => ({
      change: {
        actions: ['update'],
        before: attributes(index, 1),
        after: attributes(index, 2),
        before_sensitive: mask,
        after_sensitive: mask,
      },
    })),
  });
}

/** Runs Node, and returns the most memory that it held, in MB. */
function peakMemoryOf(args: string[]): number {
  const hook =
    'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  const { status, stderr } = spawnSync(
    process.execPath,
    ['--import', hook, ...args],
    { env: {}, stdio: ['ignore', 'ignore', 'pipe'], encoding: 'utf8' },
  );
  if (status !== 0) throw new Error(stderr);
  return Number(stderr) * 1.024e-3;
}

/** `strata diff`, which builds the view as the runner does, beside parsing the same file. */
export async function benchView(): Promise<void> {
  const file = join(scratchDirectory('view'), 'plan.json');
  const rows: string[][] = [];
  for (const megabytes of [0.05, 12.5, 25, 50, 100]) {
    writeFileSync(
      file,
      syntheticPlan(Math.ceil((megabytes * 1e6) / BYTES_PER_RESOURCE)),
    );
    const size = statSync(file).size / 1e6;
    const samples = new Samples();
    for (let round = 0; round < ROUNDS; round++) {
      await samples.time('parse', () =>
        peakMemoryOf([
          '-e',
          'JSON.parse(fs.readFileSync(process.argv[1],"utf8"))',
          file,
        ]),
      );
      await samples.time('view', () =>
        samples.add(
          'memory',
          peakMemoryOf([
            join(ROOT, 'packages/cli/dist/strata.cjs'),
            'diff',
            '--json',
            file,
          ]),
        ),
      );
    }
    const [view, parse] = [samples.median('view'), samples.median('parse')];
    rows.push([
      `${size.toFixed(size < 1 ? 2 : 0)} MB`,
      ms(view),
      ms(view / size),
      ratio(view / parse),
      `${Math.round(samples.median('memory'))} MB`,
    ]);
  }
  printTable(
    `Building the view (medians of ${ROUNDS})`,
    ['Plan', 'Time', 'Per MB', 'Of `JSON.parse`', 'Peak memory'],
    rows,
  );
}
