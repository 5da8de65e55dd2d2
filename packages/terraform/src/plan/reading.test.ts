import {
  arrangeChanges,
  comparePlans,
  verdictOn,
} from '@strata/backstage-plugin-strata-common';
import { resource, viewOf } from '../__testUtils__/plans';
import { changesDigest } from './fingerprint';

/** An update of `size`, on an object whose id is its own. */
const resize = (address: string, size: number, more = {}) =>
  resource(
    {
      before: { id: address, arn: address, size: 1 },
      after: { id: address, size },
      after_unknown: { arn: true },
    },
    { address, ...more },
  );
const destroy = (address: string, more = {}) =>
  resource(
    { actions: ['delete'], before: { id: address } },
    { address, ...more },
  );
const planOf = (...changes: object[]) => viewOf({ resource_changes: changes });

describe('reading a plan', () => {
  it('puts destruction first, groups by module, and folds only instances that change alike', () => {
    const inModule = (key: string) => ({
      module_address: `module.m["${key}"]`,
    });
    const { resources } = planOf(
      ...[0, 1, 2].map(index => resize(`t.a[${index}]`, index === 1 ? 3 : 2)),
      resize('t.b', 2),
      ...['x.y', 'z]\\"'].map(key =>
        resize(`module.m["${key}"].t.a`, 2, inModule(key)),
      ),
      destroy('module.m["x.y"].t.gone', inModule('x.y')),
    );
    expect(
      arrangeChanges(resources).map(({ destructive, module, groups }) => [
        destructive,
        module,
        groups.map(
          ({ address, instances }) => `${instances.length} ${address}`,
        ),
      ]),
    ).toEqual([
      [true, 'module.m', ['1 module.m["x.y"].t.gone']],
      [false, '', ['2 t.a[*]', '1 t.a[1]', '1 t.b']],
      [false, 'module.m', ['2 module.m[*].t.a']],
    ]);
  });

  it('tells what differs from an earlier plan', () => {
    const before = planOf(
      resize('t.same', 2),
      resize('t.other', 2),
      resize('t.worse', 2),
      resize('t.dropped', 2),
    );
    const after = planOf(
      resize('t.same', 2),
      resize('t.other', 3),
      destroy('t.worse'),
      resize('t.new', 2),
    );
    const { novelty, dropped, counts } = comparePlans(before, after);

    expect(
      Object.fromEntries(
        after.resources.map(each => [each.address, novelty(each)]),
      ),
    ).toEqual({
      't.same': 'same',
      't.other': 'different',
      't.worse': 'different',
      't.new': 'new',
    });
    expect([dropped.map(({ address }) => address), counts]).toEqual([
      ['t.dropped'],
      { new: 1, different: 2, same: 1 },
    ]);
  });

  it('gives plans one digest only if they do the same', () => {
    const long = (end: string) =>
      resource({ before: { a: '' }, after: { a: 'x'.repeat(20_000) + end } });
    const elsewhere = resource(
      {
        before: { id: 'other', arn: 'other', size: 1 },
        after: { id: 'other', size: 2 },
        after_unknown: { arn: true },
      },
      { address: 't.a' },
    );
    const different = [
      planOf(resize('t.a', 2)),
      planOf(resize('t.a', 3)),
      planOf(resize('t.b', 2)),
      planOf(resize('t.a', 2), destroy('t.b')),
      ...['10.0.0.0/8', '0.0.0.0/0'].map(from =>
        planOf(
          resource({
            before: { rules: [{ port: 443, from: [from] }] },
            after: { rules: [{ port: 22, from: [from] }] },
          }),
        ),
      ),
      ...['prod', 'staging'].map(key =>
        viewOf({
          resource_changes: [destroy(`t.db["${key}"]`)],
          prior_state: {
            values: { outputs: { o: { sensitive: true, value: key } } },
          },
        }),
      ),
      viewOf({
        resource_changes: [resize('t.a', 2)],
        action_invocations: [
          { address: 'action.a.b', config_values: { fn: 'drop' } },
        ],
      }),
      planOf(long('a')),
      planOf(long('b')),
      viewOf({
        resource_changes: [resize('t.a', 2)],
        output_changes: { o: { actions: ['create'], after: 1 } },
      }),
      viewOf({
        resource_changes: [resize('t.a', 2)],
        action_invocations: [{ address: 'action.a.b' }],
      }),
    ].map(changesDigest);

    expect(new Set(different).size).toBe(different.length);
    expect(changesDigest(planOf(elsewhere))).toBe(different[0]);
  });

  it.each([
    [planOf(), 'positive', 'No changes.'],
    [planOf(resize('t.a', 2)), 'positive', 'Nothing is destroyed or replaced.'],
    [
      planOf(resource({ actions: ['forget'], before: {} })),
      'warning',
      'Nothing is destroyed or replaced. The plan stops managing 1 resource.',
    ],
    [
      planOf(
        destroy('t.a'),
        destroy('t.b'),
        resource({ actions: ['delete', 'create'] }),
      ),
      'negative',
      'This plan destroys 2 resources and replaces 1 resource.',
    ],
    [
      planOf(resource({ actions: ['explode'] })),
      'negative',
      'This plan does something unrecognised to 1 resource.',
    ],
    [
      viewOf({ errored: true }),
      'negative',
      'Planning failed. This plan is partial, and cannot be applied.',
    ],
  ])('gives verdict %#', (view, tone, text) => {
    expect(verdictOn(view)).toEqual({ tone, text });
  });
});
