import type {
  ApplyStep,
  Label,
  ResourceChange,
  RunStatus,
} from '@strata/backstage-plugin-strata-common';

export type Stage =
  | 'waiting'
  | 'working'
  | 'done'
  | 'failed'
  | 'unfinished'
  | 'skipped';

export const STAGE_LABELS: Record<Stage, Label> = {
  failed: { symbol: '✗', word: 'failed', tone: 'negative' },
  unfinished: { symbol: '!', word: 'not finished', tone: 'negative' },
  working: { symbol: '…', word: 'in progress', tone: 'info' },
  waiting: { symbol: '○', word: 'waiting', tone: 'neutral' },
  skipped: { symbol: '○', word: 'not started', tone: 'neutral' },
  done: { symbol: '✓', word: 'done', tone: 'positive' },
};

/** How far the apply has got with each resource, by address. */
export type Progress = Map<string, Stage>;

function operationsOf({ action }: ResourceChange): number {
  if (action === 'none' || action === 'forget') return 0;
  return action === 'replace' ? 2 : 1;
}

/** A resource is done once all of its operations are. What only changes the state has none, and is left out. */
export function progressOf(
  resources: ResourceChange[],
  steps: ApplyStep[],
  status: RunStatus,
): Progress {
  const tallies = new Map<
    string,
    Record<ApplyStep['state'] | 'expected', number>
  >();
  for (const resource of resources.filter(operationsOf)) {
    const tally = tallies.get(resource.address) ?? {
      expected: 0,
      started: 0,
      done: 0,
      failed: 0,
    };
    tally.expected += operationsOf(resource);
    tallies.set(resource.address, tally);
  }
  for (const { address, state } of steps) {
    const tally = tallies.get(address);
    if (tally) tally[state]++;
  }
  const isOver = status !== 'applying';
  const progress: Progress = new Map();
  for (const [address, { expected, started, done, failed }] of tallies) {
    if (status === 'applied') progress.set(address, 'done');
    else if (failed > 0) progress.set(address, 'failed');
    else if (done >= expected) progress.set(address, 'done');
    else if (started > 0)
      progress.set(address, isOver ? 'unfinished' : 'working');
    else progress.set(address, isOver ? 'skipped' : 'waiting');
  }
  return progress;
}

/** The stages that occur, the most pressing first, with how often. */
export function tallyStages(
  stages: Iterable<Stage | undefined>,
): [Stage, number][] {
  const amounts = new Map<string | undefined, number>();
  for (const stage of stages) amounts.set(stage, (amounts.get(stage) ?? 0) + 1);
  return (Object.keys(STAGE_LABELS) as Stage[]).flatMap(stage => {
    const amount = amounts.get(stage);
    return amount ? [[stage, amount] as [Stage, number]] : [];
  });
}
