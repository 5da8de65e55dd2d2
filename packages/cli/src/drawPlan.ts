import { styleText } from 'node:util';
import {
  arrangeChanges,
  changeLabel,
  CHECK_LABELS,
  count,
  describeSummary,
  DIFF_LABELS,
  diffLines,
  driftLabel,
  notesOn,
  namedBodies,
  verdictOn,
  visible,
  type DiffLine,
  type DiffNode,
  type Label,
  type PlanView,
  type ResourceChange,
  type Tone,
} from '@strata/backstage-plugin-strata-common';

const COLOURS = {
  positive: 'green',
  negative: 'red',
  warning: 'yellow',
  info: 'cyan',
  accent: 'magenta',
  neutral: 'dim',
} as const;

/** Node decides on colour, from the terminal, NO_COLOR and FORCE_COLOR. It is asked once for each style. */
function painter(
  style: Parameters<typeof styleText>[0],
): (text: string) => string {
  const [open, close] = styleText(style, '|').split('|');
  return text => open + text + close;
}

const bold = painter('bold');
const painters = new Map(
  Object.entries(COLOURS).map(([tone, colour]) => [tone, painter(colour)]),
);

function paint(tone: Tone, text: string): string {
  return painters.get(tone)?.(text) ?? text;
}

/** Keeps text from the plan to its own row, where it cannot pass for ours. */
function inline(text: string): string {
  return visible(text).replaceAll('\n', '\\n');
}

function drawLine(line: DiffLine): string {
  const { symbol, tone } = DIFF_LABELS[line.action];
  const value = line.placeholder ? paint('neutral', line.text) : line.text;
  return [
    `    ${symbol ? paint(tone, symbol) : ' '} ${'  '.repeat(line.depth)}${
      line.label
    }`,
    line.before === undefined
      ? value
      : `${paint('negative', line.before)} → ${paint('positive', value)}`,
    line.note ? paint('neutral', ` # ${line.note}`) : '',
    line.forcesReplacement ? paint('negative', ' # forces replacement') : '',
    '\n',
  ].join('');
}

function drawBody(node: DiffNode): string {
  return diffLines(node).map(drawLine).join('');
}

function drawLabel({ tone, symbol, word }: Label, address: string): string {
  return `  ${paint(tone, `${symbol} ${word}`)} ${bold(inline(address))}`;
}

function* drawChanges(
  resources: ResourceChange[],
  labelOf: (resource: ResourceChange) => Label,
  titled: boolean,
): Generator<string> {
  for (const { destructive, module, groups } of arrangeChanges(resources)) {
    if (titled)
      yield `\n${bold(
        `${destructive ? 'Destructive changes' : 'Changes'} in ${
          inline(module) || 'the root module'
        }`,
      )}\n`;
    for (const { address, instances } of groups) {
      const [first] = instances;
      const notes = [notesOn(first)];
      if (instances.length > 1) {
        notes.push(
          `The same for ${count(
            instances.length,
            'instance',
          )}, of which the first is shown (what does not change can differ):`,
        );
        for (const instance of instances) notes.push(`  ${instance.address}`);
      }
      yield `\n${drawLabel(labelOf(first), address)}\n`;
      yield notes
        .map(note => note && `    ${paint('neutral', inline(note))}\n`)
        .join('') + drawBody(first.diff);
    }
  }
}

/** The plan view as text for a terminal. The verdict comes last too, where the eye lands. */
export function* drawPlan(view: PlanView): Generator<string> {
  const { tone, text } = verdictOn(view);
  const verdict = `${bold(paint(tone, text))}\n`;
  yield verdict;
  for (const notice of view.notices)
    yield `${paint('warning', `! ${inline(notice)}`)}\n`;
  yield* drawChanges(view.resources, changeLabel, true);
  for (const [title, body] of namedBodies(view))
    yield `\n${bold(title)}\n\n${drawBody(body)}`;

  if (view.drift.length > 0) yield `\n${bold('Changed outside')}\n`;
  yield* drawChanges(
    view.drift.filter(({ relevant }) => relevant),
    driftLabel,
    false,
  );
  const aside = view.drift.filter(({ relevant }) => !relevant);
  if (aside.length > 0)
    yield `\n  Nothing in the plan depends on what changed in these:\n`;
  for (const resource of aside)
    yield `${drawLabel(driftLabel(resource), resource.address)}\n`;

  const open = view.checks.filter(({ status }) => status !== 'pass');
  if (view.checks.length > 0)
    yield `\n${bold('Checks')}\n\n  ${view.checks.length - open.length} of ${
      view.checks.length
    } passed\n`;
  for (const { status, address, problems } of open) {
    yield `${drawLabel(CHECK_LABELS[status], address)}\n${problems
      .map(problem => `    ${inline(problem)}\n`)
      .join('')}`;
  }
  if (view.hasChanges)
    yield `\nPlan: ${describeSummary(view.summary)}.\n${verdict}`;
}
