import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchDirectory } from '@strata/test-support';

const program = join(
  dirname(require.resolve('../package.json')),
  'dist/strata.cjs',
);

function strata(
  content: string | Buffer | undefined,
  args: string[] = [],
  env = {},
) {
  const cwd = scratchDirectory('cli');
  if (content !== undefined) writeFileSync(join(cwd, 'plan.json'), content);
  const options = { cwd, env, input: content, encoding: 'utf8' } as const;
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [program, 'diff', ...(args.includes('-') ? [] : ['plan.json']), ...args],
    options,
  );
  return { status, stdout, stderr };
}

const instance = (address: string, change: object) => ({
  address,
  mode: 'managed',
  type: 'db',
  name: 'a',
  change,
});
const PLAN = JSON.stringify(
  {
    format_version: '1.2',
    planned_values: {},
    resource_changes: [
      ...[0, 1].map(index =>
        instance(`db.a[${index}]`, {
          actions: ['update'],
          before: { note: 'a' },
          after: { note: '\u001b[2J\u009b' },
        }),
      ),
      instance('db.main', {
        actions: ['delete', 'create'],
        before: { zone: 'a', password: 'hunter2' },
        after: { zone: 'b', password: 'hunter3' },
        after_sensitive: { password: true },
        replace_paths: [['zone']],
      }),
    ],
  },
  null,
  2,
);

describe('strata diff', () => {
  it('draws the plan, with no secret and no control character', () => {
    expect(strata(PLAN)).toEqual({
      status: 0,
      stderr: '',
      stdout: `This plan replaces 1 resource.

Destructive changes in the root module

  ± replace db.main
    Forced by zone. The old one is destroyed first.
    ~ password = (sensitive)
    ~ zone = "a" → "b" # forces replacement

Changes in the root module

  ~ update db.a[*]
    The same for 2 instances, of which the first is shown (what does not change can differ):
      db.a[0]
      db.a[1]
    ~ note = "a" → "\\u001b[2J\\u009b"

Plan: 1 to add, 2 to change, 1 to destroy.
This plan replaces 1 resource.
`,
    });
  });

  it('colours on request, prints JSON, and reads standard input and Windows text', () => {
    expect(strata(PLAN, [], { FORCE_COLOR: '1' }).stdout).toContain(
      '\u001b[31m± replace',
    );
    expect(JSON.parse(strata(PLAN, ['--json']).stdout)).toMatchObject({
      hasChanges: true,
      summary: { add: 1, change: 2, replace: 1 },
    });
    expect(strata(`\ufeff${PLAN.replaceAll('\n', '\r\n')}`, ['-'])).toEqual(
      strata(PLAN),
    );
  });

  it.each([
    ['missing', undefined, 'no such file'],
    ['empty', '', 'not valid JSON'],
    ['truncated', PLAN.slice(0, -40), 'cut short'],
    ['UTF-16', Buffer.from(`\ufeff${PLAN}`, 'utf16le'), 'not UTF-8'],
    [
      'a state',
      '{"format_version":"1.0","values":{}}',
      'planned_values is required',
    ],
    [
      'the event stream',
      '{"@message":"a"}\n{"@message":"b"}\n',
      '"show -json"',
    ],
  ])('says why a file that is %s is no plan', (_, content, reason) => {
    expect(strata(content)).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(reason),
    });
  });
});
