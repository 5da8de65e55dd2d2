import { ConfigReader } from '@backstage/config';
import { ScmIntegrations } from '@backstage/integration';
import { forgeLinks } from './forgeLinks';

const integrations = ScmIntegrations.fromConfig(
  new ConfigReader({ integrations: { gitea: [{ host: 'gitea.test' }] } }),
);

it.each([
  [
    'https://github.com/a/b.git',
    'app/a b#.tf',
    'https://github.com/a/b/blob/SHA/app/a%20b%23.tf#L7',
  ],
  [
    'https://gitlab.com/a/sub/b',
    'main.tf',
    'https://gitlab.com/a/sub/b/-/blob/SHA/main.tf#L7',
  ],
  [
    'https://gitea.test/a/b',
    'main.tf',
    'https://gitea.test/a/b/src/commit/SHA/main.tf#L7',
  ],
  ['https://github.com/a/b', 'app/.terraform/modules/m/main.tf', undefined],
  ['https://github.com/a/b', '../variables.tfvars.json', undefined],
  ['https://unknown.test/a/b', 'main.tf', undefined],
  ['file:///srv/b', 'main.tf', undefined],
])('links %s, %s', (repository, file, expected) => {
  expect(
    forgeLinks(integrations, repository, 'SHA')?.line({ file, line: 7 }),
  ).toBe(expected);
});
