import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from '@strata/test-support';
import { readRendering, readView } from '../__testUtils__/rendering';
import { countPriorResources, readPlan } from './planJson';
import { toPlanView } from './planView';

const corpus =
  process.env.STRATA_CORPORA &&
  join(process.env.STRATA_CORPORA, 'opentofu-plans');
const cases = corpus
  ? readdirSync(corpus).filter(name => name !== 'LICENSE')
  : ['(STRATA_CORPORA is not set)'];
const describeWithCorpus = corpus ? describe : describe.skip;

describeWithCorpus("OpenTofu's equivalence tests", () => {
  it.each(cases)('agrees with the rendering of %s', name => {
    const read = (file: string) =>
      readFileSync(join(corpus!, name, file), 'utf8');
    const theirs = readRendering(read('plan.txt'));
    expect(theirs.changes).not.toEqual({});
    const ours = readView(toPlanView(readPlan(read('plan.json'))));
    // Of a resource that drifted, the engine shows only the attributes that the plan uses, and we show all.
    const drifted = Object.entries(theirs.changes).filter(([key]) =>
      key.startsWith('drift of'),
    );
    for (const [, change] of drifted)
      change.values = expect.objectContaining(change.values);
    expect(ours).toEqual(theirs);
  });
});

describe.each(['tofu', 'terraform'])('fresh plans of %s', program => {
  function workspace() {
    const cwd = scratchDirectory('plan');
    const mirror = JSON.stringify(process.env.STRATA_PROVIDER_MIRROR);
    writeFileSync(
      join(cwd, 'rc'),
      `provider_installation {\n filesystem_mirror { path = ${mirror} }\n}`,
    );
    const env = {
      PATH: process.env.PATH,
      CHECKPOINT_DISABLE: '1',
      TF_CLI_CONFIG_FILE: join(cwd, 'rc'),
    };
    const engine = (...args: string[]) =>
      spawnSync(program, args, { cwd, env, encoding: 'utf8' }).stdout;
    const write = (code: string) => {
      writeFileSync(join(cwd, 'main.tf'), code);
      engine('init');
    };
    return {
      apply(code: string) {
        write(code);
        engine('apply', '-auto-approve');
      },
      plan(code: string, ...flags: string[]) {
        write(code);
        engine('plan', '-out=plan', ...flags);
        const plan = readPlan(engine('show', '-json', 'plan'));
        return {
          plan,
          view: toPlanView(plan),
          theirs: readRendering(engine('show', '-no-color', 'plan')),
        };
      },
    };
  }
  const thing = (name: string, value: string, body = '') =>
    `resource "null_resource" "${name}" {\n triggers = { value = ${value} }\n ${body}\n}\n`;
  const newFirst = 'lifecycle { create_before_destroy = true }';

  it('agrees on create-before-destroy, forget, import, move and huge integers', () => {
    const { apply, plan } = workspace();
    const huge = (digits: string) => `output "huge" { value = ${digits} }\n`;
    apply(
      thing('first', '"a"', newFirst) +
        thing('forgotten', '"a"') +
        thing('old', '"a"') +
        huge('9007199254740992'),
    );
    const {
      view,
      theirs,
      plan: json,
    } = plan(`
      ${thing('first', '"b"', newFirst)} ${thing('new', '"a"')} ${huge(
      '9007199254740993',
    )}
      resource "terraform_data" "huge" { input = [123456789012345678901234567890, 0.1234567890123456789] }
      moved {\n from = null_resource.old\n to = null_resource.new\n }
      removed {\n from = null_resource.forgotten\n lifecycle { destroy = false }\n }
      import {\n to = random_integer.taken\n id = "5,1,9"\n }
      resource "random_integer" "taken" {\n min = 1\n max = 9\n }`);

    expect(view.summary).toEqual({
      add: 2,
      change: 0,
      destroy: 1,
      replace: 1,
      import: 1,
      move: 1,
      forget: 1,
    });
    expect(readView(view)).toEqual(theirs);
    expect(theirs.changes.outputs.values).toEqual({
      'huge=9007199254740992': -1,
      'huge=9007199254740993': 1,
    });
    expect(countPriorResources(json)).toBe(3);
  });

  it('agrees on a deposed object beside its tainted successor', () => {
    const { apply, plan } = workspace();
    apply(thing('it', '"a"', newFirst));
    apply(
      thing(
        'it',
        '"b"',
        `${newFirst}\n provisioner "local-exec" { command = "false" }`,
      ),
    );
    const { view, theirs } = plan(thing('it', '"b"', newFirst));

    expect(
      view.resources.map(({ action, deposed }) => [action, Boolean(deposed)]),
    ).toEqual([
      ['delete', true],
      ['replace', false],
    ]);
    expect(readView(view)).toEqual(theirs);
  });

  it('shows failed checks, and a plan that failed as partial', () => {
    const { plan } = workspace();
    const failing =
      'condition = null_resource.it.triggers.value == "b"\n error_message = "Not b."';
    const checked = plan(
      `${thing('it', '"a"')} check "c" {\n assert {\n ${failing}\n }\n }`,
    );
    expect(checked.view.checks).toEqual([
      { address: 'check.c', status: 'fail', problems: ['Not b.'] },
    ]);

    const errored = plan(
      thing('it', '"a"') +
        thing(
          'next',
          '"a"',
          `lifecycle {\n precondition {\n ${failing}\n }\n }`,
        ),
    );
    expect(errored.view).toMatchObject({ errored: true, summary: { add: 1 } });
  });
});
