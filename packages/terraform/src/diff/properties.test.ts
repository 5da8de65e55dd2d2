import {
  isJsonObject,
  type DiffNode,
  type Json,
} from '@strata/backstage-plugin-strata-common';
import * as fc from 'fast-check';
import { resource, viewOf } from '../__testUtils__/plans';
import { Secrets } from '../secrets';
import { signature } from './masks';
import { diffValue } from './valueDiff';

const RUNS = { seed: 20270102, numRuns: 3000 };
const context = {
  secrets: new Secrets(),
  depth: 1,
  showAll: false,
  keepsNulls: true,
};

/** Few distinct leaves and keys, so that two values often have parts in common. */
const { value: values } = fc.letrec<{ value: Json }>(tie => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom<Json>(
      null,
      true,
      false,
      0,
      1,
      '',
      'a',
      'b',
      JSON.rawJSON('9007199254740993'),
      JSON.rawJSON('9007199254740995'),
    ),
    fc
      .array(fc.constantFrom('x', 'y', 'z', '', 'x\r'), {
        maxLength: 14,
        size: 'max',
      })
      .map(lines => lines.join('\n')),
    fc.array(tie('value'), { maxLength: 7 }),
    fc
      .array(
        fc.tuple(
          fc.constantFrom('id', 'k', 'l', 'tags', '__proto__'),
          tie('value'),
        ),
        { maxLength: 4 },
      )
      .map(Object.fromEntries),
    fc.array(tie('value'), { maxLength: 3 }).map(list => JSON.stringify(list)),
  ),
}));

/** A value, and the same with some parts changed. */
function edit(value: Json, next: () => number, other: () => Json): Json {
  if (next() < 12) return other();
  if (Array.isArray(value))
    return value.flatMap(item =>
      next() < 15
        ? []
        : [edit(item, next, other), ...(next() < 15 ? [other()] : [])],
    );
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(() => next() > 10)
      .map(([key, item]) => [key, edit(item, next, other)]),
  );
}

function cycle<T>(items: T[]) {
  let index = 0;
  return () => items[index++ % items.length];
}

const dice = fc.array(fc.nat(99), { minLength: 20, maxLength: 40 });
const pairs = fc
  .tuple(values, dice, fc.array(values, { minLength: 1 }))
  .map(
    ([before, rolls, others]) =>
      [before, edit(before, cycle(rolls), cycle(others))] as const,
  );

/** What a reader who knows the old value makes of the diff. */
function patch(before: Json | undefined, node: DiffNode): Json | undefined {
  if (node.action === 'same') return before;
  if (node.action === 'remove') return undefined;
  const exact = (text: string) =>
    JSON.parse(text, (_, v, c?: { source: string }) =>
      typeof v === 'number' && v > 9e15 ? JSON.rawJSON(c!.source) : v,
    );
  switch (node.kind) {
    case 'value':
      return exact(node.after!);
    case 'retyped':
      return patch(undefined, node.after);
    case 'json':
      return JSON.stringify(
        patch(
          before === undefined ? undefined : exact(before as string),
          node.value,
        ),
      );
    case 'object': {
      const members = new Map<string, Json | undefined>(
        Object.entries(before ?? {}),
      );
      for (const entry of node.entries)
        members.set(entry.key, patch(members.get(entry.key), entry.node));
      return Object.fromEntries(
        [...members].filter(([, member]) => member !== undefined),
      ) as Json;
    }
    case 'list': {
      const old = [...((before ?? []) as Json[])];
      return node.items
        .flatMap(item =>
          item.kind === 'fold'
            ? old.splice(0, item.count)
            : [patch(item.action === 'add' ? undefined : old.shift(), item)],
        )
        .filter(item => item !== undefined);
    }
    case 'text': {
      const old = (before as string | undefined)?.split('\n') ?? [];
      const lines = node.lines.flatMap(line => {
        if (line.kind === 'fold') return old.splice(0, line.count);
        if (line.action !== 'add') old.shift();
        return line.action === 'remove' ? [] : [line.text];
      });
      return [...lines, ...old].join('\n');
    }
    default:
      throw new Error(`Unexpected ${node.kind}`);
  }
}

/** Embedded JSON is compared by value. A block that is wholly new does not show its final newline. */
function normal(value: Json | undefined): Json | undefined {
  if (typeof value === 'string')
    return value.startsWith('[')
      ? signature(normal(JSON.parse(value)))
      : value.replace(/\n+$/, '');
  if (Array.isArray(value)) return value.map(normal) as Json;
  return isJsonObject(value)
    ? (Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, normal(item)]),
      ) as Json)
    : value;
}

describe('any diff', () => {
  it('loses no change: the old value and the diff give the new value', async () => {
    await fc.assert(
      fc.asyncProperty(pairs, async ([before, after]) => {
        const node = diffValue({ value: before }, { value: after }, context);
        expect(node.action === 'same').toBe(
          signature(before) === signature(after),
        );
        expect(signature(normal(patch(before, node)))).toBe(
          signature(normal(after)),
        );
      }),
      RUNS,
    );
  });

  /** Marks random parts as sensitive, and makes each string and key in them a secret of its own. */
  function conceal(
    value: Json,
    next: () => number,
    secrets: string[],
    isHidden = false,
  ): { value: Json; mask: Json } {
    const hides = isHidden || next() < 20;
    const secret = (shape: (text: string) => string) => {
      secrets.push(`secret${secrets.length}x`);
      return shape(secrets.at(-1)!);
    };
    if (Array.isArray(value)) {
      const items = value.map(item => conceal(item, next, secrets, hides));
      return {
        value: items.map(item => item.value),
        mask: hides || items.map(item => item.mask),
      };
    }
    if (isJsonObject(value)) {
      const entries = Object.entries(value).map(
        ([key, item]) => [key, conceal(item, next, secrets, hides)] as const,
      );
      const pick = (side: 'value' | 'mask') =>
        Object.fromEntries(entries.map(([key, item]) => [key, item[side]]));
      return { value: pick('value'), mask: hides || pick('mask') };
    }
    const shapes = [
      (text: string) => text,
      (text: string) => `a\n${text}\nb`,
      (text: string) => JSON.stringify({ [text]: text }),
    ];
    return { value: hides ? secret(shapes[next() % 3]) : value, mask: hides };
  }

  const concealed = fc.tuple(pairs, dice).map(([[old, next], rolls]) => {
    const secrets: string[] = [];
    const roll = cycle(rolls);
    return {
      before: conceal(old, roll, secrets),
      after: conceal(next, roll, secrets),
      secrets,
      unknown: roll() < 15,
    };
  });

  it('reveals no sensitive value, by the masks alone, and still says that something changed', async () => {
    await fc.assert(
      fc.asyncProperty(
        concealed,
        async ({ before, after, secrets, unknown }) => {
          const node = diffValue(
            { value: before.value, sensitive: before.mask },
            {
              value: unknown ? undefined : after.value,
              sensitive: after.mask,
              unknown,
            },
            context,
          );
          expect(JSON.stringify(node)).not.toMatch(/secret\d/);
          expect(secrets.length > 0 && node.action === 'same').toBe(false);
        },
      ),
      RUNS,
    );
  });

  it('reveals no sensitive value that was copied to where nothing marks it', async () => {
    await fc.assert(
      fc.asyncProperty(concealed, async ({ before, after }) => {
        const copies = (value: Json) => ({
          marked: value,
          copy: value,
          encoded: JSON.stringify([value]),
        });
        const change = {
          before: copies(before.value),
          after: copies(after.value),
        };
        const view = viewOf({
          resource_changes: [
            resource({
              ...change,
              before_sensitive: { marked: before.mask },
              after_sensitive: { marked: after.mask },
            }),
          ],
          resource_drift: [resource(change)],
          output_changes: { o: { actions: ['update'], ...change } },
        });
        expect(JSON.stringify(view)).not.toMatch(/secret\d/);
      }),
      { ...RUNS, numRuns: 1000 },
    );
  });
});
