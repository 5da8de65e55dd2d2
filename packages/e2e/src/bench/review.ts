import type { Page } from '@playwright/test';
import type { Run, StrataClient } from '@strata/backstage-plugin-strata-common';
import { runReaches } from '@strata/test-support';
import type { StartedPortal } from '../startedPortal';
import { ms, percentile, printTable, ratio, Samples } from './measure';
import { clickUntil, withPage } from './page';

const ROUNDS = 5;
const PATIENCE = { intervalMs: 1000, patienceMs: 15 * 60_000 };

/** No two instances are alike, so nothing folds. */
function manyResources(amount: number): string {
  return `
resource "terraform_data" "server" {
  count = ${amount}
  input = { name = "server-\${count.index}", size = count.index % 7, tags = { team = "shop", index = count.index } }
}`;
}

function talkative(lines: number): string {
  return `resource "terraform_data" "talk" {
  provisioner "local-exec" { command = "seq -f 'line %.0f of a long and talkative provisioner' ${lines}" }
}`;
}

async function plan(
  portal: StartedPortal,
  api: StrataClient,
  name: string,
  code: string,
): Promise<Run> {
  const repository = portal.repository(name);
  repository.commit({ 'main.tf': code });
  await api.putLayer(
    { project: 'demo', name },
    { repository: repository.url, path: '.' },
  );
  return runReaches(
    api,
    await api.plan({ project: 'demo', name }),
    'needs-approval',
    PATIENCE,
  );
}

/** Opens a run from the list of a portal that has just been loaded, with nothing of the run cached. */
async function open(page: Page, { layer }: Run, text: string): Promise<number> {
  await page.goto(`/strata?q=${layer.name}`);
  return clickUntil(
    page.getByRole('link', { name: `, demo/${layer.name}` }),
    text,
  );
}

/** The time between frames while the log scrolls by `step` pixels in each. */
function scrollLog(page: Page, step: number): Promise<number[]> {
  return page
    .getByRole('log', { name: 'Log lines' })
    .evaluate(async (log, by) => {
      log.scrollIntoView();
      log.scrollTop = 0;
      const times: number[] = [];
      for (let frame = 0; frame <= 300; frame++) {
        log.scrollTop += by;
        times.push(await new Promise(requestAnimationFrame));
      }
      return times.slice(1).map((time, index) => time - times[index]);
    }, step);
}

/** Real plans and logs, small and huge, in Chromium. */
export async function benchReview(portal: StartedPortal): Promise<void> {
  const { client: api } = await portal.signIn();
  const runs: Record<string, Run> = {};
  for (const [name, code] of Object.entries({
    'small-plan': manyResources(10),
    'huge-plan': manyResources(10_000),
    'small-log': talkative(200),
    'huge-log': talkative(200_000),
  })) {
    const run = await plan(portal, api, name, code);
    runs[name] = run;
    if (name.endsWith('log'))
      await runReaches(
        api,
        await api.approve(run.id, run.planDigest ?? ''),
        'applied',
        PATIENCE,
      );
  }

  const samples = new Samples();
  await withPage(portal, async page => {
    for (let round = 0; round < ROUNDS; round++) {
      for (const size of ['small', 'huge']) {
        samples.add(
          `${size} open`,
          await open(page, runs[`${size}-plan`], '"server-0"'),
        );
        await samples.time(`${size} search`, async () => {
          await page
            .getByRole('searchbox', { name: 'Search the plan' })
            .fill('"server-7"');
          await page.waitForFunction(() =>
            document.body.textContent?.includes('Showing 1 of'),
          );
        });
        samples.add(
          `${size} log`,
          await open(page, runs[`${size}-log`], 'Apply complete!'),
        );
        samples.add(
          `${size} scroll`,
          percentile(
            await scrollLog(page, size === 'small' ? 12 : 12_000),
            0.95,
          ),
        );
      }
    }
  });
  const steps = {
    open: 'Click to a drawn plan: 10 and 10,000 resources',
    search: 'The first search of that plan',
    log: 'Click to the last line of a log: 200 and 200,000 lines',
    scroll: 'A frame while scrolling that log from end to end, p95',
  };
  printTable(
    `Review, in Chromium (medians of ${ROUNDS})`,
    ['Step', 'Small', 'Huge', 'Of small'],
    Object.entries(steps).map(([step, label]) => {
      const [small, huge] = [
        samples.median(`small ${step}`),
        samples.median(`huge ${step}`),
      ];
      return [label, ms(small), ms(huge), ratio(huge / small)];
    }),
  );
}
