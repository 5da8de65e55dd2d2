import { createHash } from 'node:crypto';
import {
  count,
  type DiffAction,
  type DiffNode,
  type TextLine,
} from '@strata/backstage-plugin-strata-common';
import { align, foldUnchanged } from './align';

const MAX_SHOWN_LENGTH = 10_000;
const CONTEXT_LINES = 3;
const CONTEXT_CHARACTERS = 100;

function cut(text: string): string {
  const more = text.length - MAX_SHOWN_LENGTH;
  if (more <= 0) return text;
  // With the hash, two values look alike only if they are.
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 16);
  return `${text.slice(0, MAX_SHOWN_LENGTH)}… (${count(
    more,
    'more character',
  )}, hash ${hash})`;
}

/** Drops the start that two long strings share, so that what is shown holds the change. */
function fromFirstDifference(before: string, after: string): [string, string] {
  let shared = 0;
  while (shared < before.length && before[shared] === after[shared]) shared++;
  if (shared < MAX_SHOWN_LENGTH - CONTEXT_CHARACTERS) return [before, after];
  const start = shared - CONTEXT_CHARACTERS;
  const lead = `(${count(start, 'unchanged character')}) …`;
  return [lead + before.slice(start), lead + after.slice(start)];
}

/** A final newline yields an empty last line, unless both sides have one. */
function toLines(texts: (string | undefined)[]): string[][] {
  const terminated = texts.every(text => text?.endsWith('\n') ?? true);
  return texts.map(
    text => (terminated ? text?.slice(0, -1) : text)?.split('\n') ?? [],
  );
}

/** Two scrubbed strings: line by line if either has several, and else side by side. */
export function diffText(
  action: DiffAction,
  before: string | undefined,
  after: string | undefined,
  showAll: boolean,
): DiffNode {
  if (![before, after].some(text => text?.trimEnd().includes('\n'))) {
    const [old, next] =
      action === 'change'
        ? fromFirstDifference(before ?? '', after ?? '')
        : [action === 'same' ? undefined : before, after];
    const quoted = (text?: string): string | undefined =>
      text === undefined ? undefined : JSON.stringify(cut(text));
    return { kind: 'value', action, before: quoted(old), after: quoted(next) };
  }

  const [old, next] = toLines([before, after]);
  const line = (lineAction: TextLine['action'], text: string): TextLine => ({
    kind: 'line',
    action: lineAction,
    text: cut(text),
  });
  const lines = align(old, next).flatMap(stretch =>
    stretch.same
      ? [line('same', next[stretch.after])]
      : [
          ...stretch.removed.map(index => line('remove', old[index])),
          ...stretch.added.map(index => line('add', next[index])),
        ],
  );
  return {
    kind: 'text',
    action,
    lines: showAll ? lines : foldUnchanged(lines, CONTEXT_LINES),
  };
}
