import { readFileSync } from 'node:fs';
import { runReaches } from '@strata/test-support';
import { expect, test } from './support/fixtures';
import { applyLayer, planLayer } from './support/layers';

const MODULE =
  'variable "size" {}\nresource "terraform_data" "node" {\n count = 3\n input = var.size\n}';
const root = (size: string, more: string) =>
  `module "pool" {\n source = "./pool"\n size = "${size}"\n}\n${more}`;
const single = (name: string, input: string) =>
  `resource "terraform_data" "${name}" { input = "${input}" }\n`;

test('a plan is grouped, folded, filtered, searched, linked and compared with the one before', async ({
  page,
  portal,
  api,
}) => {
  const repository = portal.repository('review');
  repository.commit({
    'pool/main.tf': MODULE,
    'main.tf': root('small', single('old', 'a') + single('dns', 'one')),
  });
  await applyLayer(api, repository, 'review');
  repository.commit({
    'main.tf': root('large', single('dns', 'two') + single('withdrawn', 'x')),
  });
  await planLayer(api, repository, 'review');
  repository.commit({
    'main.tf': root('large', single('dns', 'three') + single('fresh', 'x')),
  });
  const run = await planLayer(api, repository, 'review');
  await page.goto(`/strata/runs/${run.id}`);
  const plan = page.getByRole('region', { name: 'Plan' });
  const change = (name: string) =>
    plan.getByRole('group', { name, exact: true });
  const listed = () =>
    plan
      .locator('details[aria-label]')
      .evaluateAll(all => all.map(each => each.getAttribute('aria-label')));

  await expect(plan.getByRole('heading', { level: 4 })).toHaveText([
    'Destructive changes in the root module',
    'Changes in the root module',
    'Changes in module.pool',
  ]);
  await expect(change('terraform_data.old')).toContainText(
    'It is no longer in the configuration.',
  );
  await expect(change('module.pool.terraform_data.node[*]')).toContainText(
    '3 instances',
  );
  await expect(plan).toContainText(
    '1 new, 1 different, 1 no longer planned, and 4 changes as before',
  );

  await plan.getByRole('button', { name: 'Only what differs' }).click();
  await expect
    .poll(listed)
    .toEqual(['terraform_data.dns', 'terraform_data.fresh']);
  await plan.getByText('The superseded plan would update it').click();
  await expect(change('terraform_data.dns')).toContainText('"one" → "two"');
  await plan.getByRole('button', { name: 'Show the whole plan' }).click();
  await plan.getByRole('button', { name: '1 destroy' }).click();
  await expect.poll(listed).toEqual(['terraform_data.old']);
  await expect(plan).toContainText('Showing 1 of 6 changes');
  await plan.getByRole('button', { name: '1 destroy' }).click();
  await plan.getByRole('searchbox', { name: 'Search the plan' }).fill('LARGE');
  await expect.poll(listed).toEqual(['module.pool.terraform_data.node[*]']);

  await plan.getByText('The same for 3 instances').click();
  await plan
    .getByRole('link', { name: 'module.pool.terraform_data.node[1]' })
    .click();
  await page.reload();
  await expect.poll(listed).toEqual(['module.pool.terraform_data.node[1]']);
});

test('an apply shows its progress, and its log can be searched and downloaded', async ({
  page,
  portal,
  api,
  cloud,
}) => {
  const repository = portal.repository('progress');
  repository.commit({
    'main.tf':
      single('first', 'a') +
      cloud.resource('second', 'true', 'depends_on = [terraform_data.first]') +
      cloud.resource('third', 'true', 'depends_on = [terraform_data.second]'),
  });
  const release = cloud.hold('second');
  const run = await planLayer(api, repository, 'progress');
  await page.goto(`/strata/runs/${run.id}`);
  await api.approve(run.id, run.planDigest!);

  const progress = page.getByRole('group', { name: 'Progress of the apply' });
  await expect(progress).toContainText(
    /1 in progress.*1 waiting.*1 done.*terraform_data.second: in progress/,
  );
  await expect(
    page.getByRole('group', { name: 'terraform_data.first' }),
  ).toContainText('done');
  release();
  await expect(progress).toContainText('3 done');

  await expect(page.getByRole('log', { name: 'Log lines' })).toContainText(
    'Apply complete!',
  );
  await page
    .getByRole('searchbox', { name: 'Search the log' })
    .fill('creation COMPLETE');
  await page.getByRole('button', { name: 'Next' }).click();
  await expect(page.getByText('Line 2 of 3 that match')).toBeVisible();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'Download' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toBe(
    `${(await api.getLog(run.id)).lines.join('\n')}\n`,
  );
});

test('the inbox approves plans with the same changes together, by keyboard', async ({
  page,
  portal,
  api,
}) => {
  const repository = portal.repository('fleet');
  const names = ['fleet-a', 'fleet-b', 'fleet-c'];
  repository.commit({
    'main.tf': 'resource "terraform_data" "fleet" { triggers_replace = 1 }',
  });
  for (const name of names) await applyLayer(api, repository, name);
  repository.commit({
    'main.tf': 'resource "terraform_data" "fleet" { triggers_replace = 2 }',
  });
  const runs = [];
  for (const name of names) runs.push(await planLayer(api, repository, name));

  await page.goto('/strata');
  await page.getByRole('link', { name: /^Inbox/ }).press('Enter');
  const group = page.getByRole('region', {
    name: /fleet-. and 2 more layers, with the same changes/,
  });
  await group.getByRole('button', { name: 'Review' }).press('Enter');
  await expect(group).toContainText('triggers_replace = 1 → 2');
  await group.getByRole('checkbox', { name: 'demo/fleet-b' }).press('Space');
  await group.getByRole('button', { name: 'Approve 2 plans' }).press('Enter');
  await page
    .getByLabel('Type 2 layers to enable the button')
    .pressSequentially('2 layers');
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter'])
    await page.keyboard.press(key);

  await expect(page.getByText('Approved 2 of 2')).toBeVisible();
  await Promise.all([
    runReaches(api, runs[0], 'applied'),
    runReaches(api, runs[2], 'applied'),
  ]);
  await expect(
    page.getByRole('region', { name: 'demo/fleet-b', exact: true }),
  ).toBeVisible();
  expect((await api.getRun(runs[1].id)).status).toBe('needs-approval');
});

test('filters live in the URL, and selected layers are suspended, resumed and planned', async ({
  page,
  api,
}) => {
  const press = (name: string) =>
    page.getByRole('button', { name, exact: true }).last().click();
  const selectAll = () =>
    page
      .getByRole('checkbox', { name: 'Select all that are listed' })
      .press('Space');
  const layers = page
    .getByRole('table', { name: 'Layers' })
    .getByRole('link', { name: /^demo/ });
  await page.goto('/strata');
  await page.getByRole('searchbox', { name: 'Search layers' }).fill('network');
  await expect(page).toHaveURL(/q=network/);
  await page.getByRole('button', { name: 'Filter by project' }).click();
  await page.getByRole('option', { name: 'demo' }).click();
  await press('Mine');
  await expect(page).toHaveURL(/q=network&project=demo&mine=true/);
  await page.reload();
  await expect(layers).toHaveText(['demo/dev-network', 'demo/prod-network']);

  await selectAll();
  await press('Suspend');
  await page.getByLabel('Reason').fill('Rewiring');
  await press('Suspend');
  await expect(
    page.getByText('Suspended by user:default/guest: Rewiring'),
  ).toHaveCount(2);
  await selectAll();
  await press('Plan');
  await expect(page.getByText('Plans requested: 0 of 2')).toBeVisible();
  await selectAll();
  await press('Resume');
  await press('Resume');
  await expect(page.getByText('Resumed 2 of 2')).toBeVisible();
  await selectAll();
  await press('Plan');
  await expect(page.getByText('Plans requested: 2 of 2')).toBeVisible();
  expect(
    (await api.listRuns({ project: 'demo', name: 'dev-network' })).items[0]
      .trigger.kind,
  ).toBe('request');
});

test('a search finds the layer that manages a resource', async ({
  page,
  api,
}) => {
  const { instance_id: output } = await api.getOutputs({
    project: 'demo',
    name: 'prod-database',
  });
  await page.goto('/strata/resources');
  await page
    .getByRole('searchbox', { name: 'Search resources' })
    .fill(String(output.value).slice(0, 13));
  await expect(page.getByText('1 resource', { exact: true })).toBeVisible();
  await page
    .getByRole('row', { name: 'terraform_data.instance' })
    .getByRole('link', { name: 'demo/prod-database' })
    .click();
  await page.getByRole('tab', { name: 'Resources' }).click();
  await expect(
    page.getByRole('table', { name: 'Resources' }).getByRole('row'),
  ).toHaveText([/Address/, /random_password.admin/, /terraform_data.instance/]);
});
