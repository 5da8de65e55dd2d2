export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Collects samples by name, to report their medians. */
export class Samples {
  readonly #values = new Map<string, number[]>();

  add(name: string, value: number): void {
    this.#values.set(name, [...(this.#values.get(name) ?? []), value]);
  }

  async time(name: string, work: () => unknown): Promise<void> {
    this.add(name, await timed(work));
  }

  median(name: string): number {
    return median(this.#values.get(name) ?? [NaN]);
  }
}

export function ms(value: number): string {
  return `${Math.round(value).toLocaleString('en-US')} ms`;
}

export function ratio(value: number): string {
  return `${value.toFixed(2)}×`;
}

export function printTable(
  title: string,
  header: string[],
  rows: string[][],
): void {
  const lines = [header, header.map(() => '---'), ...rows].map(
    cells => `| ${cells.join(' | ')} |`,
  );
  process.stdout.write(`\n${title}\n\n${lines.join('\n')}\n`);
}
