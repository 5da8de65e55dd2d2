import { draw, resource, viewOf } from '../__testUtils__/plans';
import { readPlan } from './planJson';

const doing = (actions: string[], more = {}, change = {}) =>
  resource(
    { actions, before: { id: 'x' }, after: { id: 'x' }, ...change },
    { address: actions.join('_'), ...more },
  );

describe('toPlanView', () => {
  it('counts like the engine, and puts the destructive first', () => {
    const view = viewOf({
      resource_changes: [
        ...[
          ['create'],
          ['no-op'],
          ['read'],
          ['update'],
          ['forget'],
          ['forget', 'create'],
          ['explode'],
          ['create', 'delete'],
          ['delete'],
        ].map(actions => doing(actions)),
        doing(['no-op'], { address: 'moved', previous_address: 'old' }),
        doing(['no-op'], { address: 'imported' }, { importing: {} }),
        doing(['delete'], { mode: 'data' }),
      ],
    });
    expect(view.summary).toEqual({
      add: 3,
      change: 1,
      destroy: 2,
      replace: 1,
      import: 1,
      move: 1,
      forget: 2,
    });
    expect(view.resources.map(({ address }) => address)).toEqual([
      ...[
        'delete',
        'create_delete',
        'explode',
        'forget_create',
        'forget',
        'update',
        'create',
        'read',
        'moved',
        'imported',
      ],
    ]);
  });

  it.each([
    ['nothing', { resource_changes: [doing(['no-op'])] }, false],
    [
      'drift alone',
      {
        resource_drift: [doing(['update'])],
        resource_changes: [doing(['no-op'])],
      },
      false,
    ],
    [
      'the drift of a refresh-only plan',
      { resource_drift: [doing(['update'])] },
      true,
    ],
    [
      'an output',
      { output_changes: { o: { actions: ['create'], after: 1 } } },
      true,
    ],
    [
      'an invocation',
      { action_invocations: [{ address: 'action.a.b' }] },
      true,
    ],
  ])('has changes with %s: %#', (_, plan, expected) => {
    expect(viewOf(plan).hasChanges).toBe(expected);
  });

  it("does not draw a forgotten object's attributes as deletions", () => {
    const [forgotten] = viewOf({
      resource_changes: [doing(['forget'], {}, { after: null })],
    }).resources;
    expect(draw(forgotten.diff)).toEqual(['  id = "x"']);
  });

  it('marks the drift that the plan depends on', () => {
    const drifted = (address: string) =>
      resource(
        { before: { a: { b: 1 }, c: 1 }, after: { a: { b: 2 }, c: 1 } },
        { address },
      );
    const { drift } = viewOf({
      resource_changes: [doing(['update'])],
      resource_drift: ['used', 'unchanged', 'unused'].map(drifted),
      relevant_attributes: [
        { resource: 'used', attribute: ['a'] },
        { resource: 'unchanged', attribute: ['c'] },
      ],
    });
    expect(drift.map(({ relevant }) => relevant)).toEqual([true, false, false]);
  });

  it('says what no diff shows', () => {
    const { notices } = viewOf({
      format_version: '1.9',
      complete: false,
      deferred_changes: [
        {
          reason: 'provider_config_unknown',
          resource_change: doing(['create']),
        },
      ],
      resource_changes: [
        doing(['delete', 'create'], {}, { importing: { id: 'i' } }),
      ],
    });
    expect(notices).toEqual(
      [
        'newer than',
        'incomplete',
        'deferred',
        'imported and then replaced',
      ].map(part => expect.stringContaining(part)),
    );
  });

  it('follows values into the sensitive variables of modules', () => {
    const module = {
      variables: { a: { sensitive: true }, b: { sensitive: true }, c: {} },
    };
    const expressions = {
      a: { references: ['var.root'] },
      b: { constant_value: 'literal' },
      c: { constant_value: 'open' },
    };
    const view = viewOf({
      variables: { root: { value: 'passed' } },
      configuration: {
        root_module: { module_calls: { m: { expressions, module } } },
      },
      resource_changes: [
        resource({ before: {}, after: { copy: 'passed literal open' } }),
      ],
    });
    expect(draw(view.resources[0].diff)).toEqual([
      '+ copy = "(sensitive) (sensitive) open"',
    ]);
  });

  it('scrubs a secret from keys, ids, paths and messages', () => {
    const secret = 'hunter2';
    const view = viewOf({
      variables: { v: { value: secret } },
      configuration: { root_module: { variables: { v: { sensitive: true } } } },
      resource_changes: [
        resource(
          {
            before: { m: {} },
            after: { m: { [secret]: `{"url":"db://${secret}@h"}` } },
            importing: { id: secret },
            replace_paths: [['m', secret]],
          },
          {
            address: `t.n["${secret}"]`,
            previous_address: `t.o["${secret}"]`,
            module_address: `module.m["${secret}"]`,
          },
        ),
      ],
      checks: [
        {
          address: { to_display: 'c' },
          instances: [
            {
              address: { to_display: 'c' },
              status: 'fail',
              problems: [{ message: secret }],
            },
          ],
        },
      ],
    });
    expect(JSON.stringify(view)).not.toContain(secret);
    expect(JSON.stringify(view)).toContain('db://(sensitive)@h');
  });

  it.each([
    ['', 'not valid JSON'],
    [
      '{"format_version":"1.2","planned_values":{},"resource_changes":[{"addr',
      'cut short',
    ],
    ['{}', 'format_version is required'],
    ['{"format_version":"1.0","values":{}}', 'planned_values is required'],
    ['{"format_version":"2.0","planned_values":{}}', 'newer engine'],
  ])('takes %j for no plan', (text, message) => {
    expect(() => readPlan(text)).toThrow(message);
  });
});

describe('copies of secrets', () => {
  const withSecret = (
    secret: unknown,
    before: unknown,
    after: unknown,
    key = 'secret',
  ) =>
    viewOf({
      resource_changes: [
        resource({ before: { a: before }, after: { a: after } }),
        resource({
          actions: ['no-op'],
          after: { [key]: secret },
          after_sensitive: { [key]: true },
        }),
      ],
    }).resources[0];
  const pem = 'first line of the key\nsecond line of the key';

  it.each<[string, unknown, unknown, RegExp]>([
    ['indented', pem, `key: |\n  ${pem.replace('\n', '\n  ')}`, /of the key/],
    ['percent-encoded', 'pass word', 'db://u:pass%20word@h', /word/],
    [
      'an object with secret keys',
      { 'alice@example.test': true },
      { m: { 'alice@example.test': true } },
      /alice/,
    ],
    ['a small number under its name', 731, { secret: 731 }, /731/],
  ])('hides one that is %s', (_, secret, copy, trace) => {
    expect(JSON.stringify(withSecret(secret, null, copy).diff)).not.toMatch(
      trace,
    );
  });

  it.each(['', 'a', 'ab'])('hides one inside base64, after %j', prefix => {
    const { diff } = withSecret(
      'a-long-password',
      null,
      btoa(`${prefix}a-long-password and more`),
    );
    expect(draw(diff)[0]).toMatch(/^\+ a = "\w{0,3}\(sensitive\)\S{10,16}"$/);
  });

  it('still shows that a line with one changed, and leaves commonplace values alone', () => {
    expect(
      draw(
        withSecret(['old-pw', 'new-pw'], 'a\npw=old-pw', 'b\npw=new-pw').diff,
      ),
    ).toEqual([
      ...[
        '~ a = <<EOT',
        '-  a',
        '-  pw=(sensitive)',
        '+  b',
        '+  pw=(sensitive)',
        '  EOT',
      ],
    ]);
    expect(draw(withSecret({ on: 'true', n: '0' }, 'true', '0').diff)).toEqual([
      '~ a = "true" -> "0"',
    ]);
  });
});

it("draws an action's arguments, an import's identity, and an output of any name", () => {
  const view = viewOf({
    action_invocations: [
      {
        address: 'action.a.b',
        config_values: { fn: 'drop', key: 'k' },
        config_sensitive: { key: true },
        config_unknown: { at: true },
      },
    ],
    resource_changes: [
      doing(['no-op'], {}, { importing: { identity: { name: 'n' } } }),
    ],
    output_changes: JSON.parse(
      '{"__proto__":{"actions":["create"],"after":1}}',
    ),
  });
  expect(draw(view.invocations[0].node)).toEqual([
    '+ at = (known after apply)',
    '+ fn = "drop"',
    '+ key = (sensitive)',
  ]);
  expect([view.resources[0].imported, view.outputs[0].key]).toEqual([
    { id: '{"name":"n"}' },
    '__proto__',
  ]);
});
