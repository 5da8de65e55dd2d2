import { isStrataAvailable, tiesOf } from './ties';

const entity = (annotations = {}, targetRef = 'resource:default/db') => ({
  apiVersion: 'v1',
  kind: 'Component',
  metadata: { name: 'Ledger', annotations },
  relations: [{ type: 'dependsOn', targetRef }],
});

it('shows the tab only on entities that something ties to layers', () => {
  const entities = [
    entity(),
    entity({ 'strata.io/layers': ' ' }),
    entity({ 'strata.io/project': 'a' }),
    entity({}, 'resource:strata/a.b'),
  ];
  expect(entities.map(isStrataAvailable)).toEqual([false, false, true, true]);
});

it('reads annotations as people type them', () => {
  expect(
    tiesOf(
      entity({ 'strata.io/layers': 'a/b, a/c,,\n', 'strata.io/project': 'd' }),
    ),
  ).toEqual(['component:default/ledger', 'a/b', 'a/c', 'd']);
});
