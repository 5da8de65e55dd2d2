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
function toLines(text: string | undefined, isTerminated: boolean): string[] {
  return text?.split('\n').slice(0, isTerminated ? -1 : undefined) ?? [];
}

/**
 * Two strings: line by line if either has several, and else side by side. The
 * raw lines are compared and the scrubbed ones shown, so that hiding loses no change.
 */
export function diffText(
  action: DiffAction,
  raw: (string | undefined)[],
  scrubbed: (string | undefined)[],
  showAll: boolean,
): DiffNode {
  const [before, after] = scrubbed;
  if (!raw.some(text => text?.trimEnd().includes('\n'))) {
    const [old, next] =
      action === 'change'
        ? fromFirstDifference(before ?? '', after ?? '')
        : [action === 'same' ? undefined : before, after];
    const quoted = (text?: string): string | undefined =>
      text === undefined ? undefined : JSON.stringify(cut(text));
    return { kind: 'value', action, before: quoted(old), after: quoted(next) };
  }

  const isTerminated = raw.every(text => text?.endsWith('\n') ?? true);
  const [[rawOld, rawNext], [old, next]] = [raw, scrubbed].map(texts =>
    texts.map(text => toLines(text, isTerminated)),
  );
  const line = (lineAction: TextLine['action'], text: string): TextLine => ({
    kind: 'line',
    action: lineAction,
    text: cut(text),
  });
  const lines = align(rawOld, rawNext).flatMap(stretch => {
    if (stretch.same) return [line('same', next[stretch.after])];
    const [removed, added] = [
      stretch.removed.map(index => old[index]),
      stretch.added.map(index => next[index]),
    ];
    for (let at = 0; at < Math.min(removed.length, added.length); at++) {
      [removed[at], added[at]] = fromFirstDifference(removed[at], added[at]);
    }
    return [
      ...removed.map(text => line('remove', text)),
      ...added.map(text => line('add', text)),
    ];
  });
  return {
    kind: 'text',
    action,
    lines: showAll ? lines : foldUnchanged(lines, CONTEXT_LINES),
  };
}
