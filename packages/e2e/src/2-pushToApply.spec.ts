import { runReaches, until, type Cloud } from '@strata/test-support';
import { expect, startPortal, test } from './support/fixtures';

/** A resource that tells the cloud its size whenever it is made. */
const server = (cloud: Cloud, size: string) =>
  cloud.resource(
    'server',
    'printf %s ${self.triggers_replace.size}',
    `triggers_replace = { size = "${size}" }`,
  );

test('a commit shows as a diff on the entity tab, and approving it changes the real resource', async ({
  page,
  portal,
  api,
  cloud,
}) => {
  const repository = portal.repository('ledger');
  repository.commit({ 'main.tf': server(cloud, 'small') });
  const layer = { project: 'demo', name: 'ledger' };
  await api.putLayer(layer, {
    repository: repository.url,
    path: '.',
    entity: 'component:default/orders',
  });
  const first = await runReaches(api, await api.plan(layer), 'needs-approval');
  await runReaches(
    api,
    await api.approve(first.id, first.planDigest!),
    'applied',
  );

  await page.goto('/catalog/default/component/orders');
  await page.getByRole('link', { name: 'Infrastructure' }).click();
  await expect(page.getByRole('row', { name: 'demo/ledger' })).toContainText(
    'In sync',
  );
  repository.commit(
    { 'main.tf': server(cloud, 'large') },
    'Grow the <b>server</b>',
  );

  await page.getByRole('button', { name: 'Review, demo/ledger' }).click();
  await expect(
    page.getByRole('group', { name: 'terraform_data.server' }),
  ).toContainText('size = "small" → "large"');
  await expect(page.getByText('Grow the <b>server</b>')).toBeVisible();
  expect(cloud.received('server')).toEqual(['small']);
  await page.getByRole('button', { name: 'Approve', exact: true }).click();
  const confirm = page.getByRole('button', { name: 'Approve and apply' });
  await expect(
    page.getByRole('list', { name: 'What is destroyed' }),
  ).toContainText('replace terraform_data.server');
  await expect(confirm).toBeDisabled();
  await page.getByLabel('Type ledger to enable the button').fill('ledger');
  await page.getByLabel('Comment').fill('Agreed with <i>finance</i>');
  await confirm.click();
  await expect(page.getByRole('region', { name: 'Timeline' })).toContainText(
    /New commit.*Grow the.*by Test.*Plan, attempt 1Ran for.*Approved by user:default\/guestAgreed with <i>finance<\/i>.*Apply, attempt 1/,
  );

  await expect(page.getByRole('log', { name: 'Log lines' })).toContainText(
    'Apply complete!',
  );
  await expect(page.getByRole('row', { name: 'demo/ledger' })).toContainText(
    'In sync',
  );
  expect(cloud.received('server')).toEqual(['small', 'large']);
});

test('an open dialog cannot approve a newer plan, and plans can be discarded and cancelled', async ({
  page,
  portal,
  api,
  cloud,
}) => {
  const repository = portal.repository('buttons');
  repository.commit({ 'main.tf': server(cloud, 'one') });
  await api.putLayer(
    { project: 'demo', name: 'buttons' },
    { repository: repository.url, path: '.' },
  );
  const press = (name: string) =>
    page.getByRole('button', { name, exact: true }).click();
  await page.goto('/strata/layers/demo/buttons');
  await page.getByRole('link', { name: 'Review run #1' }).click();
  await press('Approve');
  repository.commit({ 'main.tf': server(cloud, 'two') });
  await expect(
    page.getByText('Superseded', { exact: true }).first(),
  ).toBeAttached();
  await press('Approve and apply');
  await expect(page.getByRole('dialog')).toContainText('it is superseded');
  await press('Back');

  await page.getByRole('link', { name: 'Go to the newest run' }).click();
  await press('Discard');
  await press('Discard the plan');
  await expect(
    page.getByText('The plan was discarded by user:default/guest.'),
  ).toBeVisible();

  cloud.hold('server');
  await page.getByRole('link', { name: 'Open the layer' }).click();
  await press('Plan now');
  await press('Approve');
  await press('Approve and apply');
  await expect(page.getByRole('log', { name: 'Log lines' })).toContainText(
    "Provisioning with 'local-exec'",
  );
  await until(() => cloud.received('server').length);
  await press('Cancel');
  await press('Cancel the run');
  await expect(
    page.getByText('The apply was cancelled by user:default/guest.'),
  ).toBeVisible();
  expect(cloud.received('server')).toEqual(['two']);
});

test('what is broken shows in plain words, and the other layers carry on', async ({
  page,
  portal,
  cloud,
}) => {
  const repository = portal.repository('faulty');
  repository.commit({
    'strata.yaml':
      'layers: [{path: fine}, {path: hcl}, {path: nowhere}, {path: fine, name: ref, ref: gone}]',
    'fine/main.tf': server(cloud, 'fine'),
    'hcl/main.tf': 'resource "terraform_data" "x" {',
  });
  await page.goto('/strata?q=broken');
  const row = (name: string) =>
    page.getByRole('row', { name: `broken/${name}` });
  await expect(row('fine')).toContainText('Needs approval');
  await expect(row('hcl')).toContainText(
    'Unclosed configuration block (hcl/main.tf, line 1)',
  );
  await expect(row('nowhere')).toContainText(
    'The directory nowhere does not exist',
  );
  await expect(row('ref')).toContainText('no branch or tag "gone"');
  await expect(page.getByText(/Could not fetch .*absent/)).toBeVisible();

  repository.commit({
    'strata.yaml': 'layers:\n  - path: fine\n    engine: pulumi\n',
  });
  await expect(row('fine')).toContainText(
    'strata.yaml, line 3: layers[0].engine must be',
  );
  await page.getByRole('link', { name: 'Run #1, broken/fine' }).click();
  const approve = page.getByRole('button', { name: 'Approve' });
  await expect(approve).toBeDisabled();
  await expect(approve).toHaveAccessibleDescription(/strata.yaml, line 3/);
});

test('a killed portal keeps everything, and the apply that was running finishes', async ({
  page,
  portal,
  api,
  cloud,
}) => {
  const repository = portal.repository('restart');
  repository.commit({ 'main.tf': server(cloud, 'one') });
  const layer = { project: 'demo', name: 'restart' };
  await api.putLayer(layer, { repository: repository.url, path: '.' });
  const release = cloud.hold('server');
  const run = await runReaches(api, await api.plan(layer), 'needs-approval');
  await api.approve(run.id, run.planDigest!);
  await page.goto(`/strata/runs/${run.id}`);
  await expect(page.getByRole('log', { name: 'Log lines' })).toContainText(
    "Provisioning with 'local-exec'",
  );
  const demoRuns = async () =>
    (await api.listRuns({ project: 'demo', name: 'prod-database' })).items;
  const [link, before] = [portal.link, await demoRuns()];

  await portal.stop('SIGKILL');
  release();
  await expect(page.getByText('The log may be incomplete')).toBeVisible();
  await startPortal(portal);

  await expect(page.getByRole('log', { name: 'Log lines' })).toContainText(
    'Apply complete!',
  );
  await expect(page.getByText('Applied commit')).toBeVisible();
  await runReaches(api, await api.plan(layer), 'no-changes');
  expect([portal.link, await demoRuns(), cloud.received('server')]).toEqual([
    link,
    before,
    ['one'],
  ]);
});
