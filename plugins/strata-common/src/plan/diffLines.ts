import { count, visible } from '../text';
import type {
  DiffAction,
  DiffEntry,
  DiffNode,
  Fold,
  PlanView,
} from './planView';

/** One row of a drawn diff. Every renderer draws these, so they all say the same. */
export interface DiffLine {
  depth: number;
  action: DiffAction;
  /** What comes before the value, such as `size = `. */
  label: string;
  /** The old value, on a row that shows both. */
  before?: string;
  text: string;
  /** The text describes a value instead of being one. */
  placeholder?: true;
  note?: string;
  forcesReplacement?: true;
}

type Row = Omit<DiffLine, 'depth' | 'action' | 'label'> & Partial<DiffLine>;

const MARKING_NOTES = {
  added: 'becomes sensitive',
  removed: 'stops being sensitive',
};

function foldLine(depth: number, amount: number, noun: string): DiffLine {
  const text = count(amount, `unchanged ${noun}`);
  return { depth, action: 'same', label: '', text, placeholder: true };
}

function labelOf(key: string): string {
  return `${/^[\w-]+$/.test(key) ? key : visible(JSON.stringify(key))} = `;
}

function drawNode(
  node: DiffNode,
  label: string,
  depth: number,
  lines: DiffLine[],
): void {
  const { action, forcesReplacement } = node;
  const open = (row: Row): void => {
    lines.push({ depth, action, label, forcesReplacement, ...row });
  };
  const close = (text: string): void => {
    const closing = action === 'change' ? 'same' : action;
    lines.push({ depth, action: closing, label: '', text });
  };
  const fold = (item: Fold, noun: string): void => {
    lines.push(foldLine(depth + 1, item.count, noun));
  };

  switch (node.kind) {
    case 'value':
      return open({
        before:
          action === 'add'
            ? undefined
            : node.after && node.before && visible(node.before),
        text: visible(node.after ?? node.before ?? ''),
      });
    case 'sensitive':
      return open({
        text: node.unknown ? '(sensitive, known after apply)' : '(sensitive)',
        placeholder: true,
        note: node.marking && MARKING_NOTES[node.marking],
      });
    case 'cut':
      return open({ text: '(nested too deeply to show)', placeholder: true });
    case 'unknown': {
      const row: Row = { text: '(known after apply)', placeholder: true };
      const old: DiffLine[] = [];
      if (node.before) drawNode(node.before, label, depth, old);
      const last = old.pop();
      if (!last) return open(row);
      // The old value is not being deleted, so its rows are not drawn as removals.
      for (const line of old)
        lines.push({ ...line, action: line === old[0] ? action : 'same' });
      return open({ ...row, label: last.label, before: last.text });
    }
    case 'retyped':
      drawNode(node.before, label, depth, lines);
      return drawNode(
        { ...node.after, forcesReplacement },
        label,
        depth,
        lines,
      );
    case 'object':
      if (node.entries.length === 0) {
        const folded = `{ ${count(node.unchanged, 'unchanged attribute')} }`;
        return open(
          node.unchanged > 0
            ? { text: folded, placeholder: true }
            : { text: '{}' },
        );
      }
      open({ text: '{' });
      drawEntries(node.entries, node.unchanged, depth + 1, lines);
      return close('}');
    case 'list':
      if (node.items.length === 0) return open({ text: '[]' });
      open({ text: '[', note: node.reordered && 'only the order changes' });
      for (const item of node.items) {
        if (item.kind === 'fold') fold(item, 'item');
        else drawNode(item, '', depth + 1, lines);
      }
      return close(']');
    case 'text':
      open({ text: '<<EOT' });
      for (const line of node.lines) {
        if (line.kind === 'fold') fold(line, 'line');
        else {
          const text = visible(line.text);
          lines.push({
            depth: depth + 1,
            action: line.action,
            label: '',
            text,
          });
        }
      }
      return close('EOT');
    default:
      open({
        text: 'jsonencode(',
        note: node.formattingOnly && 'only the formatting changes',
      });
      drawNode(node.value, '', depth + 1, lines);
      return close(')');
  }
}

function drawEntries(
  entries: DiffEntry[],
  unchanged: number,
  depth: number,
  lines: DiffLine[],
): void {
  for (const { key, node } of entries)
    drawNode(node, labelOf(key), depth, lines);
  if (unchanged > 0) lines.push(foldLine(depth, unchanged, 'attribute'));
}

/** The rows of a resource's body. */
export function diffLines(node: DiffNode): DiffLine[] {
  const lines: DiffLine[] = [];
  if (node.kind === 'object')
    drawEntries(node.entries, node.unchanged, 0, lines);
  else drawNode(node, '', 0, lines);
  return lines;
}

/** The named parts of a plan beside its resources, each as a title and a body to draw. */
export function namedBodies({
  invocations,
  outputs,
}: PlanView): [title: string, body: DiffNode][] {
  return Object.entries({
    'Actions that applying invokes': invocations,
    Outputs: outputs,
  })
    .filter(([, entries]) => entries.length > 0)
    .map(([title, entries]) => [
      title,
      { kind: 'object', action: 'change', entries, unchanged: 0 },
    ]);
}
