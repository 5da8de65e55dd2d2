import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { diff } from './diff';

// V8 lets its heap grow fourfold between collections, which a large plan turns into gigabytes.
setFlagsFromString('--heap-growing-percent=30');

const program = new Command('strata').description(
  'Run OpenTofu and Terraform from Git, inside Backstage',
);

program
  .command('diff')
  .description('Draw a plan as Strata shows it, with its secrets hidden')
  .argument(
    '<plan>',
    'the output of "tofu show -json PLAN" or "terraform show -json PLAN"; - for standard input',
  )
  .option('--json', 'print the plan view as JSON')
  .action(diff);

// A pager or `head` that has had enough is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? 0 : 1),
);

program.parseAsync().catch((error: Error) => {
  process.stderr.write(`strata: ${error.message}\n`);
  process.exitCode = 1;
});
