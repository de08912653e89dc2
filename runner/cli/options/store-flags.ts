/** Flags of the commands that use a store or a server. Nothing heavy is imported here. */

import { type Command, Option } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { defaultStore, duration } from './flags.ts';

export const storeOption = (description = 'a SQLite file or a postgres:// URL') =>
  new Option('--store <store>', description).env('VERDICT_STORE').default(defaultStore);

export const keepOption = () =>
  new Option('--keep <duration>', 'delete runs older than this, except those that health still refers to').argParser(
    duration,
  );

export const serverOption = () =>
  new Option('--server <url>', 'the address of a running "verdict serve"; its token is read from VERDICT_TOKEN');

export function refuseStoreWithServer(command: Command): void {
  if (command.getOptionValue('server') !== undefined && command.getOptionValueSource('store') === 'cli')
    throw new InvalidInput('give --store or --server, not both');
}

export const addScopeFlags = (command: Command) =>
  command
    .option('--project <name>', 'which project, where there are several')
    .option('--environment <name>', 'which environment, where there are several');
