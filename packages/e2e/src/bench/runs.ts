import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { StrataClient } from '@strata/backstage-plugin-strata-common';
import { runReaches, scratchDirectory, until } from '@strata/test-support';
import type { StartedPortal } from '../startedPortal';
import { ms, printTable, ratio, Samples } from './measure';

const ROUNDS = 7;
const WATCH = { intervalMs: 40 };

/** Every resource is replaced when `revision` changes. */
const ROOTS: Record<string, (revision: number) => string> = {
  '1 built-in resource': revision =>
    `resource "terraform_data" "a" { triggers_replace = ${revision} }`,
  '20 resources, 2 providers': revision => `
resource "random_id" "a" {
  count       = 10
  byte_length = 8
  keepers     = { revision = ${revision} }
}
resource "null_resource" "a" {
  count    = 10
  triggers = { id = random_id.a[count.index].hex }
}`,
  '500 resources': revision => `
resource "null_resource" "a" {
  count    = 500
  triggers = { revision = ${revision} }
}`,
};

/** The engine alone, in a directory that is initialised, with local state. */
async function bareEngine(code: string): Promise<{
  write(text: string): void;
  tofu(...args: string[]): Promise<unknown>;
}> {
  const cwd = scratchDirectory('bare');
  const config = join(cwd, 'mirror.tfrc');
  const mirror = JSON.stringify(process.env.STRATA_PROVIDER_MIRROR);
  writeFileSync(
    config,
    `provider_installation {\n filesystem_mirror { path = ${mirror} }\n}\n`,
  );
  const env = {
    PATH: process.env.PATH,
    TF_CLI_CONFIG_FILE: config,
    CHECKPOINT_DISABLE: '1',
  };
  const tofu = (...args: string[]): Promise<unknown> =>
    promisify(execFile)('tofu', args, { cwd, env, maxBuffer: 2 ** 30 });
  const write = (text: string): void =>
    writeFileSync(join(cwd, 'main.tf'), text);
  write(code);
  await tofu('init');
  return { write, tofu };
}

async function measureRoot(
  portal: StartedPortal,
  api: StrataClient,
  name: string,
  code: (revision: number) => string,
): Promise<Samples> {
  const layer = { project: 'demo', name };
  const repository = portal.repository(name);
  const bare = await bareEngine(code(0));
  repository.commit({ 'main.tf': code(0) });
  await api.putLayer(layer, { repository: repository.url, path: '.' });
  await until(
    () => api.getLayer(layer),
    ({ status }) => status === 'needs-approval',
  );

  let samples = new Samples();
  for (let round = 0; round <= ROUNDS; round++) {
    // The first round creates the resources and warms the caches, and does not count.
    if (round === 1) samples = new Samples();
    bare.write(code(round + 1));
    await samples.time('bare plan', async () => {
      await bare.tofu('plan', '-out=plan');
      await bare.tofu('show', '-json', 'plan');
    });
    await samples.time('bare apply', () => bare.tofu('apply', 'plan'));

    repository.commit({ 'main.tf': code(round + 1) });
    let [id, digest] = ['', ''];
    await samples.time('plan', async () => {
      ({ id, planDigest: digest = '' } = await runReaches(
        api,
        await api.plan(layer),
        'needs-approval',
        WATCH,
      ));
      await api.getPlan(id);
    });
    await samples.time('apply', async () =>
      runReaches(api, await api.approve(id, digest), 'applied', WATCH),
    );
  }
  return samples;
}

/** Request to reviewable plan, and approve to applied, through HTTP, beside the bare engine. */
export async function benchRuns(portal: StartedPortal): Promise<void> {
  const { client } = await portal.signIn();
  const rows: string[][] = [];
  for (const [index, [title, code]] of Object.entries(ROOTS).entries()) {
    const samples = await measureRoot(portal, client, `bench-${index}`, code);
    for (const [step, label] of [
      ['plan', 'request to plan'],
      ['apply', 'approve to applied'],
    ]) {
      const [ours, bare] = [
        samples.median(step),
        samples.median(`bare ${step}`),
      ];
      rows.push([
        title,
        label,
        ms(ours),
        ms(bare),
        ratio(ours / bare),
        ratio(ours / (1.1 * bare + 250)),
      ]);
    }
  }
  printTable(
    `Runs (medians of ${ROUNDS}, interleaved)`,
    [
      'Root',
      'Step',
      'Strata',
      'Bare engine',
      'Of bare',
      'Of 1.1 × bare + 250 ms',
    ],
    rows,
  );
}
