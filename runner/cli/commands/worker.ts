import { availableParallelism } from 'node:os';
import type { Command } from 'commander';
import { findBrowser } from '../../../kinds/browser/executable.ts';
import { modelOf } from '../../authoring/model/model.ts';
import { secretsOf } from '../../authoring/safety/portability.ts';
import type { Question } from '../../fleet/questions.ts';
import { Worker } from '../../fleet/worker.ts';
import type { LogLevel } from '../../logging.ts';
import { requirePostgres, withStore } from '../../store/access.ts';
import { storeSecrets } from '../../store/location.ts';
import { plural } from '../../values/plain-text.ts';
import { envOption, logLevelOption, targetOption, wholeNumber, withExamples } from '../options/flags.ts';
import { environmentOf, type InputFlags } from '../options/inputs.ts';
import { storeOption } from '../options/store-flags.ts';
import { openServiceLog } from '../output/log.ts';
import { processContext, stopSignal } from '../output/terminal.ts';

interface WorkerFlags extends InputFlags {
  store: string;
  concurrency?: number;
  allowCommands?: boolean;
  logLevel?: LogLevel;
}

export function define(command: Command): void {
  command
    .addOption(
      storeOption('the postgres:// URL of the store of "serve --fleet"').default(undefined).makeOptionMandatory(),
    )
    .addOption(envOption())
    .addOption(targetOption())
    .option('--concurrency <n>', 'the most tests at once (default: one for every two cores)', wholeNumber(1, 1000))
    .option('--allow-commands', "run targets' setup, start and teardown commands, for each job")
    .addOption(logLevelOption())
    .action(work);
  withExamples(command, 'verdict worker --store postgres://verdict@db.example.com/verdict --env staging.env.yaml');
}

async function work(flags: WorkerFlags): Promise<void> {
  const stopped = stopSignal();
  const { log, warn } = await openServiceLog(flags.logLevel);
  // Workers often share a machine, with each other or with the application.
  const { concurrency = Math.ceil(availableParallelism() / 2), allowCommands } = flags;
  requirePostgres(flags.store, 'a worker');
  const environment = await environmentOf(flags);
  for (const secret of storeSecrets(flags.store)) environment.secrets.add(secret);
  if (!findBrowser(environment.variables))
    warn(
      'no browser was found, so this worker skips every test that it takes; install Chromium, or set VERDICT_BROWSER',
    );
  // The answer goes into the store, and to a server that may not know this worker's secrets.
  const ask = async ({ model, prompt }: Question, signal: AbortSignal) =>
    secretsOf(environment).redact(
      await modelOf(environment, model, { signal, allowCommands, onWarning: warn })(prompt),
    );
  await withStore(flags.store, { ...processContext, create: true }, async (store) => {
    const worker = await Worker.join({ store, environment, concurrency, allowCommands, ask, log, warn });
    log(
      `the worker ${worker.member.id} is ready for jobs of ${environment.name}, ${plural(concurrency, 'test')} at a time`,
    );
    stopped.addEventListener('abort', () => log(worker.isBusy ? 'stopping after this job' : 'stopping'));
    await worker.work(stopped);
  });
}
