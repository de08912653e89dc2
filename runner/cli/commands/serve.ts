import { type Command, InvalidArgumentError, Option } from 'commander';
import { suiteFlag } from '../../server/run-message.ts';
import {
  addInputFlags,
  addRunningFlags,
  duration,
  logLevelOption,
  repeatable,
  revisionFlag,
  verboseFlag,
  wholeNumber,
  withExamples,
} from '../options/flags.ts';
import { keepOption, storeOption } from '../options/store-flags.ts';
import { stopSignal } from '../output/terminal.ts';
import type { ServeFlags } from './serve-start.ts';

export function define(command: Command): void {
  addInputFlags(command)
    .addOption(new Option('--projects <file>', 'a list of manifest and environment pairs').conflicts(['env', 'target']))
    .addOption(storeOption())
    .addOption(keepOption())
    .addOption(new Option(suiteFlag).hideHelp())
    .optionsGroup('Listening:')
    .option('--port <n>', 'the port; 0 takes a free one', wholeNumber(0, 65_535), 4600)
    .option('--host <address>', 'the address; any but loopback needs VERDICT_TOKEN', '127.0.0.1')
    .option('--allow-host <name>', 'a name by which a proxy reaches it; repeatable', repeatable)
    .option('--public-badge', 'show /badge.svg to anyone')
    .option('--public-status', "show requirements' titles, state and uptime to anyone, at /public")
    .option('--authoring', 'let the Status page add tests to the manifest, and try them')
    .optionsGroup('Fleet:')
    .option('--fleet', 'leave browser tests to "verdict worker"; needs a PostgreSQL store')
    .option('--lease <duration>', 'take a job from a worker that is silent for this long (default: 15s)', lease);
  addRunningFlags(command)
    .option('--parallel-runs <n>', 'the most runs at once', wholeNumber(1), 8)
    .option(...revisionFlag)
    .option(...verboseFlag)
    .addOption(logLevelOption())
    // A suite's process loads neither the store nor the server.
    .action(async (paths: string[], flags: ServeFlags & { suiteProcess?: boolean }) =>
      flags.suiteProcess
        ? (await import('../../server/suite-process.ts')).workSuite(stopSignal())
        : (await import('./serve-start.ts')).serve(paths, flags),
    );
  withExamples(
    command,
    'verdict serve --env staging.env.yaml',
    'VERDICT_TOKEN=… verdict serve --projects projects.yaml --store postgres://db/verdict --host 0.0.0.0',
  );
}

function lease(text: string): number {
  if (duration(text) < 3000) throw new InvalidArgumentError('It must be at least 3s, as workers report once a second.');
  return duration(text);
}
