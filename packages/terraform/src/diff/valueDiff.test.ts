import { draw, resource, viewOf } from '../__testUtils__/plans';

const diff = (before: unknown, after: unknown, more = {}) =>
  draw(
    viewOf({
      resource_changes: [
        resource({ before: { a: before }, after: { a: after }, ...more }),
      ],
    }).resources[0].diff,
  );
const range = (length: number) => Array.from({ length }, (_, index) => index);

describe('the diff of an attribute', () => {
  it.each<[string, unknown, unknown, string[], object?]>([
    [
      'large integers',
      JSON.rawJSON('9007199254740993'),
      JSON.rawJSON('9007199254740992'),
      ['~ a = 9007199254740993 -> 9007199254740992'],
    ],
    ['null on both sides', null, null, []],
    ['null to empty', null, '', ['+ a = ""']],
    ['false to null', false, null, ['- a = false -> null']],
    ['zero to false', 0, false, ['~ a = 0 -> false']],
    ['another type', [], {}, ['- a = []', '+ a = {}']],
    [
      'a key whose value is null',
      {},
      { k: null },
      ['~ a = {', '+  k = null', '  }'],
    ],
    [
      'odd keys',
      {},
      JSON.parse('{"__proto__":1,"a b\u202e":2}'),
      ['~ a = {', '+  __proto__ = 1', '+  "a b\\u202e" = 2', '  }'],
    ],
    [
      'an unknown value',
      'x',
      undefined,
      ['~ a = "x" -> (known after apply)'],
      { after_unknown: { a: true } },
    ],
    [
      'an unknown object',
      { k: 1 },
      undefined,
      ['~ a = {', '   k = 1', '~ } -> (known after apply)'],
      { after_unknown: { a: true } },
    ],
    [
      'an unknown item beside a null',
      [null],
      [null],
      ['~ a = [', '~  null -> (known after apply)', '  ]'],
      { after_unknown: { a: [true] } },
    ],
    [
      'an insertion',
      range(6),
      [0, 1, 2, 9, 3, 4, 5],
      [
        '~ a = [',
        '   2 unchanged items',
        '   2',
        '+  9',
        '   3',
        '   2 unchanged items',
        '  ]',
      ],
    ],
    [
      'a reorder',
      [1, 2],
      [2, 1],
      ['~ a = [ # only the order changes', '-  1', '   2', '+  1', '  ]'],
    ],
    [
      'objects in a list',
      [{ k: 1, l: 1 }],
      [{ k: 2, l: 1 }],
      ['~ a = [', '~  {', '~   k = 1 -> 2', '    l = 1', '   }', '  ]'],
    ],
    [
      'JSON in a string',
      '{"k":null}',
      '{"k":1}',
      ['~ a = jsonencode(', '~  {', '~   k = null -> 1', '   }', '  )'],
    ],
    [
      'JSON on one side',
      '{"k":1}',
      '{"k":1} x',
      ['~ a = "{\\"k\\":1}" -> "{\\"k\\":1} x"'],
    ],
    [
      'formatting',
      '[]',
      '[ ]',
      ['~ a = jsonencode( # only the formatting changes !', '   []', '  )'],
      { replace_paths: [['a']] },
    ],
    [
      'line endings',
      'x\ny\n',
      'x\r\ny',
      ['~ a = <<EOT', '-  x', '+  x\\r', '   y', '-  ', '  EOT'],
    ],
    [
      'a dash in YAML',
      '- x\n- y\n',
      '- x\n- z\n',
      ['~ a = <<EOT', '   - x', '-  - y', '+  - z', '  EOT'],
    ],
    [
      'a forcing item',
      ['x'],
      ['y'],
      ['~ a = [', '-  "x" !', '+  "y" !', '  ]'],
      { replace_paths: [['a', '0']] },
    ],
    [
      'a secret on one side',
      { k: 'x' },
      { l: 'y' },
      ['~ a = (sensitive) !'],
      { before_sensitive: { a: true }, replace_paths: [['a', 'k']] },
    ],
    [
      'only its marking',
      'x',
      'x',
      ['~ a = (sensitive) # becomes sensitive'],
      { after_sensitive: { a: true } },
    ],
    ['the marking of a null', null, null, [], { after_sensitive: { a: true } }],
    [
      'a secret that moves in its list',
      ['s', 'x'],
      ['x'],
      ['~ a = [', '-  (sensitive)', '   "x"', '  ]'],
      { before_sensitive: { a: [true, false] } },
    ],
  ])('%s', (_, before, after, expected, ...[more]) => {
    expect(diff(before, after, more)).toEqual(expected);
  });

  it('shows the change in a string that is too long to show whole', () => {
    const [line] = diff(
      `${'x'.repeat(50_000)}old`,
      `${'x'.repeat(50_000)}new${'y'.repeat(50_000)}`,
    );
    expect(line).toMatch(
      /^~ a = "\(49,900 unchanged characters\) …x{100}old" -> ".*x{100}newy+… \([\d,]+ more characters, hash \w+\)"$/,
    );
  });

  it('shows the change at the end of a very long line', () => {
    const lines = diff(
      `a\n${'x'.repeat(20_000)}safe`,
      `a\n${'x'.repeat(20_000)}evil`,
    );
    expect(lines.slice(2, 4).map(line => line.slice(-5))).toEqual([
      'xsafe',
      'xevil',
    ]);
  });

  it('aligns long lists that differ in many places, and says where it cuts nesting', () => {
    const lines = diff(
      range(5000),
      range(5000).map(n => (n % 5 === 0 ? -n - 1 : n)),
    );
    expect(
      ['+', '-'].map(
        sign => lines.filter(line => line.startsWith(sign)).length,
      ),
    ).toEqual([1000, 1000]);

    const nested = (leaf: number) =>
      JSON.parse(`${'['.repeat(100)}${leaf}${']'.repeat(100)}`);
    expect(diff(nested(1), nested(2))).toContainEqual(
      expect.stringMatching(/^~ +\(nested too deeply to show\)$/),
    );
  });
});
