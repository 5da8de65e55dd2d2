import {
  diffLines,
  namedBodies,
  resourceKey,
  type DiffNode,
  type PlanView,
} from '@strata/backstage-plugin-strata-common';

/**
 * How often each `key=value` is added, less how often it is removed. Two
 * renderings that align lists differently still agree on this.
 */
class Balance {
  readonly #amounts = new Map<string, number>();

  add(amount: number, key: string, value: string | undefined) {
    const isStructure =
      value === undefined ||
      /^(null|jsonencode\(|<<-?EOT|EOT|[[\]{})]+|[\w-]+ \{)$/.test(
        value.trim(),
      );
    if (isStructure) return;
    const plain = value.trim().replace(/^\(sensitive.*\)$/, '(sensitive)');
    const entry = `${key.replaceAll('"', '')}=${plain}`;
    this.#amounts.set(entry, (this.#amounts.get(entry) ?? 0) + amount);
  }

  get net() {
    return Object.fromEntries(
      [...this.#amounts].filter(([, amount]) => amount !== 0),
    );
  }
}

export interface Reading {
  totals: Record<string, number>;
  changes: Record<string, { action: string; values: Record<string, number> }>;
}

function balanceOf(node: DiffNode) {
  const balance = new Balance();
  for (const { action, label, before, text } of diffLines(node)) {
    const key = label.replace(/ = $/, '');
    if (action === 'same') continue;
    if (before !== undefined) balance.add(-1, key, before);
    balance.add(
      action === 'remove' && before === undefined ? -1 : 1,
      key,
      text,
    );
  }
  return balance.net;
}

export function readView(view: PlanView): Reading {
  const { add, change, destroy, forget, import: imported } = view.summary;
  const changes: Reading['changes'] = {};
  for (const resource of view.resources) {
    const action = resource.createsFirst
      ? 'replace, new one first'
      : resource.action;
    changes[resourceKey(resource)] = {
      action,
      values: balanceOf(resource.diff),
    };
  }
  for (const resource of view.drift.filter(({ relevant }) => relevant)) {
    changes[`drift of ${resource.address}`] = {
      action: resource.action,
      values: balanceOf(resource.diff),
    };
  }
  if (view.outputs.length > 0)
    changes.outputs = {
      action: 'none',
      values: balanceOf(namedBodies(view).at(-1)![1]),
    };
  return {
    totals: { add, change, destroy, forget, import: imported },
    changes,
  };
}

const ACTIONS: Record<string, string> = {
  '+': 'create',
  '-': 'delete',
  '~': 'update',
  '-/+': 'replace',
  '+/-': 'replace, new one first',
  '<=': 'read',
  '.': 'forget',
  '': 'none',
};

/** Reads the plan that the engine itself prints. */
export function readRendering(rendering: string): Reading {
  const sentence = /^Plan: .*/m.exec(rendering)?.[0] ?? '';
  const total = (verb: string) =>
    Number(new RegExp(`(\\d+) to ${verb}`).exec(sentence)?.[1] ?? 0);
  const found: [name: string, action: string, balance: Balance][] = [];
  let name = '';
  let isDrift = false;
  // The lines of a text that is wholly added or removed have no signs of their own.
  const signed = rendering.replace(
    /^( +([-+]) .*<<-EOT\n)([^]*?)(?=^ +EOT)/gm,
    (_, opening, sign, text) => opening + text.replace(/^ +/gm, `    ${sign} `),
  );
  for (const line of signed
    .replace(/following symbols:[^]*?\n\n/, '')
    .split('\n')) {
    if (line.startsWith('Note: Objects have changed')) isDrift = true;
    if (line.includes('will perform the following actions')) isDrift = false;
    if (line.startsWith('Changes to Outputs'))
      found.push(['outputs', 'none', new Balance()]);
    const heading =
      /^ {1,2}# (\S+)(?: \(deposed object (\w+)\))? (?:has moved to (\S+)|will|must|is tainted|has )/.exec(
        line,
      );
    if (heading)
      name = `${isDrift ? 'drift of ' : ''}${heading[3] ?? heading[1]}${
        heading[2] ? ` (deposed ${heading[2]})` : ''
      }`;
    const block = /^ {0,4}(\S{0,3}?) ?(?:resource|data) "/.exec(line);
    const row =
      /^ +([-+~]) (?:("[^"]*"|[\w-]+) += )?(.*?)(?: -> (.*?))?,?(?: # .*)?$/.exec(
        line,
      );
    if (block) found.push([name, ACTIONS[block[1]], new Balance()]);
    else if (row && found.length > 0) {
      const [, sign, key = '', first, second] = row;
      const balance = found.at(-1)![2];
      balance.add(
        sign === '+' || (sign === '~' && !second) ? 1 : -1,
        key,
        first,
      );
      balance.add(1, key, second);
    }
  }
  return {
    totals: {
      ...Object.fromEntries(
        ['add', 'change', 'destroy', 'import'].map(verb => [verb, total(verb)]),
      ),
      // Terraform's sentence leaves these out.
      forget: found.filter(([, action]) => action === 'forget').length,
    },
    changes: Object.fromEntries(
      found.map(([key, action, balance]) => [
        key,
        { action, values: balance.net },
      ]),
    ),
  };
}
