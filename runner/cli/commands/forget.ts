import type { Command } from 'commander';
import { scopeText } from '../../health/scope.ts';
import type { Scope } from '../../health/types.ts';
import { withStore } from '../../store/access.ts';
import { forget } from '../../store/forget.ts';
import { commaSeparated, withExamples } from '../options/flags.ts';
import { storeOption } from '../options/store-flags.ts';
import { processContext, say } from '../output/terminal.ts';

export function define(command: Command): void {
  command
    .addOption(storeOption())
    .requiredOption('--project <name>', 'the project')
    .requiredOption('--environment <name>', 'the environment; without --key, all of it is retired')
    .option('--key <key>', 'only this test; repeatable', commaSeparated)
    .action(forgetCommand);
  withExamples(
    command,
    'verdict forget --project shop --environment staging --key orders.legacy',
    'verdict forget --project shop --environment preview-12',
  );
}

async function forgetCommand({ store: location, key: keys, ...scope }: Scope & { store: string; key?: string[] }) {
  await withStore(location, { ...processContext, create: false }, (store) =>
    store.database.write((queries) => forget(queries, scope, keys)),
  );
  const what = keys ? `${keys.join(', ')} of ${scopeText(scope)}` : scopeText(scope);
  say(`Forgot ${what}. Whatever is run, served or imported again counts afresh.`);
}
