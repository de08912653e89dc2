import type { Command } from 'commander';
import { isIn } from '../../health/scope.ts';
import type { Scope } from '../../health/types.ts';
import { renderAlerts } from '../../reports/terminal/health.ts';
import { withStore } from '../../store/access.ts';
import { withExamples } from '../options/flags.ts';
import { addScopeFlags, storeOption } from '../options/store-flags.ts';
import { outputStyle, print, processContext } from '../output/terminal.ts';

export function define(command: Command): void {
  addScopeFlags(command.addOption(storeOption())).option('--json', 'print a list for programs').action(showAlerts);
  withExamples(command, 'verdict alerts', 'verdict alerts --project shop --json');
}

async function showAlerts(flags: Partial<Scope> & { store: string; json?: boolean }): Promise<void> {
  const feed = await withStore(flags.store, { ...processContext, create: false }, (store) => store.alerts());
  const alerts = feed.filter((alert) => isIn(alert, flags));
  await print(flags.json ? `${JSON.stringify(alerts, null, 2)}\n` : renderAlerts(alerts, outputStyle()));
}
