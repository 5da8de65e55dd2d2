import { hash } from 'node:crypto';
import {
  isJsonObject,
  isShallow,
  parseExactJson,
  type DiffAction,
  type DiffEntry,
  type DiffNode,
  type Json,
} from '@strata/backstage-plugin-strata-common';
import type { Secrets } from '../secrets';
import { foldUnchanged } from './align';
import { pairItems } from './listPairs';
import { child, marksAny, signature, type Side } from './masks';
import type { PathTree } from './pathTree';
import { diffText } from './textDiff';

const MAX_DEPTH = 48;
const MAX_SPELT_OUT_KEYS = 10;
const MAX_BRIEF_LENGTH = 100;

/** Attributes that tell a reviewer which object this is, shown even when unchanged. */
const LANDMARKS = new Set(['id', 'name', 'tags', 'Sid']);

export interface DiffContext {
  secrets: Secrets;
  /** What is left, at this node, of the paths that force a replacement. */
  forcing?: PathTree;
  /** Below a list or in a JSON string, where only its other members say which object this is. */
  isAnonymous?: boolean;
  /** Of the attribute that holds the value. */
  name?: string;
  depth: number;
  /** Fold nothing. */
  showAll: boolean;
  /** In outputs and JSON strings null is a value like any other, and not an attribute left unset. */
  keepsNulls: boolean;
}

function descend(
  context: DiffContext,
  key?: string | number,
  otherKey = key,
): DiffContext {
  const children = context.forcing?.children;
  const forcing = children?.get(String(key)) ?? children?.get(String(otherKey));
  return { ...context, forcing, name: undefined, depth: context.depth + 1 };
}

function actionOf(
  before: Side,
  after: Side,
  changed: () => boolean,
): DiffAction {
  if (before.value === undefined) return 'add';
  if (after.value === undefined && after.unknown !== true) return 'remove';
  return changed() ? 'change' : 'same';
}

function compareWhole(before: Side, after: Side): DiffAction {
  return actionOf(
    before,
    after,
    () =>
      marksAny(after.unknown) ||
      signature(before.value) !== signature(after.value),
  );
}

/** Compares first and hides after, so that the view still says whether the value changed. */
function diffSensitive(
  before: Side,
  after: Side,
): DiffNode & { kind: 'sensitive' } {
  const action = compareWhole(before, after);
  const [was, is] = [before.sensitive === true, after.sensitive === true];
  if (action === 'same' && was !== is) {
    return {
      kind: 'sensitive',
      action: 'change',
      marking: is ? 'added' : 'removed',
    };
  }
  return {
    kind: 'sensitive',
    action,
    unknown: after.unknown === true || undefined,
  };
}

function diffAttribute(
  before: Side,
  after: Side,
  context: DiffContext,
): DiffNode | undefined {
  const isSet = (side: Side): boolean =>
    (side.value ?? null) !== null || side.unknown === true;
  if (context.keepsNulls || (isSet(before) && isSet(after))) {
    return diffValue(before, after, context);
  }
  if (!isSet(before) && !isSet(after)) return undefined;
  // An attribute that was null is being set, and one that becomes null is being unset.
  const node = isSet(before)
    ? diffValue(before, { sensitive: after.sensitive }, context)
    : diffValue({ sensitive: before.sensitive }, after, context);
  if (node.kind === 'value' && before.value === null) node.before = 'null';
  if (node.kind === 'value' && after.value === null) node.after = 'null';
  return node;
}

/** A scalar, or a few of them in a list. */
function isBrief({ value = null }: Side): boolean {
  return (
    !isJsonObject(value) &&
    isShallow(value, 1) &&
    signature(value).length <= MAX_BRIEF_LENGTH
  );
}

function diffObject(before: Side, after: Side, context: DiffContext): DiffNode {
  // Unknown attributes are missing from the new value, and appear only in its mask.
  const keys = new Set(
    [before.value, after.value, after.unknown]
      .filter(isJsonObject)
      .flatMap(Object.keys),
  );
  const onBothSides = before.value !== undefined && after.value !== undefined;
  // A changed port means little without the address range beside it.
  const isSpeltOut =
    context.isAnonymous === true &&
    keys.size <= MAX_SPELT_OUT_KEYS &&
    compareWhole(before, after) === 'change';
  const entries: DiffEntry[] = [];
  const surroundings: Json[] = [];
  let unchanged = 0;
  for (const key of [...keys].sort()) {
    const [old, next] = [child(before, key), child(after, key)];
    const inner = { ...descend(context, key), name: key };
    inner.showAll ||=
      key === 'tags' ||
      (isSpeltOut &&
        isBrief(old) &&
        signature(old.value) === signature(next.value));
    // A map that gains or loses a key changes, even if the key's value is null.
    const node =
      diffAttribute(old, next, inner) ??
      (onBothSides && context.depth > 0 && old.value !== next.value
        ? diffValue(old, next, inner)
        : undefined);
    if (!node) continue;
    if (
      context.isAnonymous &&
      node.action === 'same' &&
      !marksAny(next.sensitive)
    )
      surroundings.push({ [key]: next.value ?? null });
    if (node.action === 'same' && !inner.showAll && !LANDMARKS.has(key))
      unchanged++;
    // A resource's own attribute names come from its schema. Deeper keys can be data.
    else
      entries.push({
        key: context.depth > 0 ? context.secrets.scrub(key) : key,
        node,
      });
  }
  const action = actionOf(before, after, () =>
    entries.some(({ node }) => node.action !== 'same'),
  );
  const known =
    action === 'change'
      ? surroundings.filter(value => !context.secrets.occurIn(value))
      : [];
  const identity =
    known.length > 0
      ? hash('sha256', signature(known), 'base64url').slice(0, 16)
      : undefined;
  return { kind: 'object', action, entries, unchanged, identity };
}

function diffList(before: Side, after: Side, context: DiffContext): DiffNode {
  const { pairs, reordered } = pairItems(before, after);
  const items = pairs.map(pair =>
    diffValue(
      pair.before === undefined ? {} : child(before, pair.before),
      pair.after === undefined ? {} : child(after, pair.after),
      { ...descend(context, pair.before, pair.after), isAnonymous: true },
    ),
  );
  return {
    kind: 'list',
    action: actionOf(before, after, () =>
      items.some(item => item.action !== 'same'),
    ),
    items: context.showAll ? items : foldUnchanged(items, 1),
    reordered: reordered || undefined,
  };
}

function embeddedJson(text: string): Json | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const value = parseExactJson(text);
    return isShallow(value, MAX_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

function diffString(before: Side, after: Side, context: DiffContext): DiffNode {
  const { secrets } = context;
  const action = compareWhole(before, after);
  const texts = [before, after].map(({ value }) =>
    typeof value === 'string' ? value : undefined,
  );
  const [old, next] = texts.map(text => text && secrets.scrub(text));
  if (action === 'change' && old === next)
    return { kind: 'sensitive', action, isCopy: true };

  // A secret that spans the JSON's structure leaves text that no longer parses.
  const isJson = [old, next].every(
    text => text === undefined || embeddedJson(text),
  );
  if (isJson) {
    const [oldJson, nextJson] = texts.map(text => ({
      value: text && embeddedJson(text),
    }));
    const value = diffValue(oldJson, nextJson, {
      ...descend(context),
      keepsNulls: true,
      isAnonymous: true,
    });
    const formattingOnly = action === 'change' && value.action === 'same';
    return {
      kind: 'json',
      action,
      value,
      formattingOnly: formattingOnly || undefined,
    };
  }
  return diffText(action, texts, [old, next], context.showAll);
}

function diffScalar(before: Side, after: Side): DiffNode {
  const action = compareWhole(before, after);
  return {
    kind: 'value',
    action,
    before: action === 'same' ? undefined : JSON.stringify(before.value),
    after: JSON.stringify(after.value),
  };
}

type Differ = (before: Side, after: Side, context: DiffContext) => DiffNode;

function differFor({ value }: Side): Differ | undefined {
  if (value === undefined) return undefined;
  if (Array.isArray(value)) return diffList;
  if (isJsonObject(value)) return diffObject;
  return typeof value === 'string' ? diffString : diffScalar;
}

function diffShape(before: Side, after: Side, context: DiffContext): DiffNode {
  if (before.sensitive === true || after.sensitive === true)
    return diffSensitive(before, after);
  if (
    [before, after].some(({ value }) => context.secrets.is(value, context.name))
  ) {
    return { ...diffSensitive(before, after), isCopy: true };
  }
  if (context.depth > MAX_DEPTH)
    return { kind: 'cut', action: compareWhole(before, after) };

  // Each side alone keeps the other's mask: sensitive on either side hides both.
  const unforced = { ...context, forcing: undefined };
  const removal = (): DiffNode =>
    diffShape(before, { sensitive: after.sensitive }, unforced);
  if (after.unknown === true) {
    return before.value === undefined
      ? { kind: 'unknown', action: 'add' }
      : { kind: 'unknown', action: 'change', before: removal() };
  }
  const [old, next] = [differFor(before), differFor(after)];
  if (old && next && old !== next) {
    const addition = diffShape(
      { sensitive: before.sensitive },
      after,
      unforced,
    );
    return {
      kind: 'retyped',
      action: 'change',
      before: removal(),
      after: addition,
    };
  }
  return (old ?? next ?? diffScalar)(before, after, context);
}

/** The redacted difference between two values. */
export function diffValue(
  before: Side,
  after: Side,
  context: DiffContext,
): DiffNode {
  const node = diffShape(before, after, context);
  const hasChildren = node.kind === 'object' || node.kind === 'list';
  const forces = context.forcing && (context.forcing.ends || !hasChildren);
  if (forces && node.action !== 'same') node.forcesReplacement = true;
  return node;
}
