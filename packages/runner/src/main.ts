import { setFlagsFromString } from 'node:v8';
import { text } from 'node:stream/consumers';
import { runJob } from './job';

// V8 lets its heap grow fourfold between collections, which a large plan turns into gigabytes.
setFlagsFromString('--heap-growing-percent=30');

const USAGE = `Usage: strata-runner job DIRECTORY
       strata-runner job -    (starts now, and reads the directory from standard input later)
`;

async function main([command, argument]: string[]): Promise<number> {
  if (command !== 'job' || !argument) {
    process.stderr.write(USAGE);
    return 2;
  }
  const directory = argument === '-' ? await text(process.stdin) : argument;
  if (directory) await runJob(directory);
  return 0;
}

main(process.argv.slice(2)).then(process.exit, (error: unknown) => {
  process.stderr.write(
    `${new Date().toISOString()} strata-runner: ${String(error)}\n`,
  );
  process.exit(1);
});
