import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { visible, type PlanView } from '@strata/backstage-plugin-strata-common';
import { readPlan, toPlanView } from '@strata/terraform';
import { drawPlan } from './drawPlan';
import { readText } from './input';

async function readView(file: string): Promise<PlanView> {
  try {
    const advice =
      'A saved plan must first go through "tofu show -json", and UTF-16 be saved as UTF-8.';
    return toPlanView(readPlan(await readText(file, advice)));
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    throw new Error(
      visible(
        `Cannot read ${file === '-' ? 'standard input' : file}. ${reason}`,
      ),
    );
  }
}

export async function diff(
  file: string,
  options: { json?: boolean },
): Promise<void> {
  const view = await readView(file);
  const output = options.json ? [JSON.stringify(view), '\n'] : drawPlan(view);
  await pipeline(Readable.from(output), process.stdout, { end: false });
}
