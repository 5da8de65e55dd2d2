import { runJob } from './job';

const [command, directory] = process.argv.slice(2);

if (command === 'job' && directory) {
  runJob(directory).then(
    () => process.exit(0),
    (error: unknown) => {
      process.stderr.write(`strata-runner: ${String(error)}\n`);
      process.exit(1);
    },
  );
} else {
  process.stderr.write('Usage: strata-runner job DIRECTORY\n');
  process.exitCode = 2;
}
