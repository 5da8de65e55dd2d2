import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type {
  LayerListItem,
  StrataClient,
} from '@strata/backstage-plugin-strata-common';

const PATIENCE_MS = 5 * 60_000;
const FIRST_SUBJECT = 'Set up the shop';

/** The demo repository, and its history of real runs. */
export class Demo {
  readonly repository: string;
  /** Exists from the first commit until the second, so that a start that was cut short goes on. */
  readonly #unfinished: string;

  constructor(home: string, private readonly examples: string) {
    this.repository = join(home, 'repos', 'demo');
    this.#unfinished = join(home, 'demo-unfinished');
  }

  get isUnfinished(): boolean {
    return existsSync(this.#unfinished);
  }

  createRepository(): void {
    if (existsSync(this.repository)) return;
    const draft = `${this.repository}.draft`;
    rmSync(draft, { recursive: true, force: true });
    this.#commit(draft, 'initial', FIRST_SUBJECT);
    writeFileSync(this.#unfinished, '');
    renameSync(draft, this.repository);
  }

  /** Applies the first commit, then commits a change that is left for the user to review. */
  async play(client: StrataClient, say: (text: string) => void): Promise<void> {
    say('Planning and applying the demo layers');
    await this.#settle(client, async ({ run }) => {
      if (run?.status !== 'needs-approval') return true;
      const { planDigest, commitInfo, actions } = await client.getRun(run.id);
      // What the user has committed meanwhile is theirs to approve.
      if (
        !planDigest ||
        commitInfo.subject !== FIRST_SUBJECT ||
        !actions.approve?.allowed
      )
        return true;
      await client.approve(run.id, planDigest);
      return false;
    });

    say('Committing a change for you to review');
    this.#commit(
      this.repository,
      'change',
      'Grow the database and release storefront 2.4',
    );
    rmSync(this.#unfinished);
    const layers = await this.#layers(client);
    await Promise.all(layers.map(layer => client.plan(layer)));
    await this.#settle(client, async () => true);
  }

  async #layers(client: StrataClient): Promise<LayerListItem[]> {
    const { items } = await client.listLayers({
      related: ['demo'],
      limit: 1000,
    });
    return items.filter(layer => layer.repository.endsWith('/repos/demo'));
  }

  async #settle(
    client: StrataClient,
    isDone: (layer: LayerListItem) => Promise<boolean>,
  ): Promise<void> {
    for (
      const giveUpAt = Date.now() + PATIENCE_MS;
      Date.now() < giveUpAt;
      await sleep(250)
    ) {
      const layers = await this.#layers(client);
      const done = await Promise.all(
        layers.map(
          async layer =>
            layer.status !== 'running' &&
            layer.status !== 'waiting' &&
            isDone(layer),
        ),
      );
      if (layers.length > 0 && done.every(Boolean)) return;
    }
    throw new Error('The demo layers did not settle in five minutes.');
  }

  #commit(directory: string, example: string, subject: string): void {
    cpSync(join(this.examples, example), directory, { recursive: true });
    const env = {
      PATH: process.env.PATH,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
    };
    const git = (...args: string[]): void => {
      execFileSync('git', args, { cwd: directory, env });
    };
    if (!existsSync(join(directory, '.git')))
      git('init', '--quiet', '--initial-branch=main');
    git('add', '--all');
    git(
      '-c',
      'user.name=Strata demo',
      '-c',
      'user.email=demo@strata.invalid',
      'commit',
      '--quiet',
      '--allow-empty',
      '--message',
      subject,
    );
  }
}
