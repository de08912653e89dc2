import type { Command } from 'commander';
import { exit } from '../../health/exit-code.ts';
import { findScope, isIn, unknownScope } from '../../health/scope.ts';
import { healthExitCode } from '../../health/summary.ts';
import type { Scope } from '../../health/types.ts';
import { renderHealth } from '../../reports/terminal/health.ts';
import { withStore } from '../../store/access.ts';
import { duration, withExamples } from '../options/flags.ts';
import { addScopeFlags, storeOption } from '../options/store-flags.ts';
import { outputStyle, print, processContext } from '../output/terminal.ts';

interface HealthFlags extends Partial<Scope> {
  store: string;
  maxAge?: number;
  json?: boolean;
}

export function define(command: Command): void {
  addScopeFlags(command.addOption(storeOption()))
    .option('--max-age <duration>', 'report the project as stale if any pass is older than this', duration)
    .option('--json', 'print JSON for programs')
    .addHelpText('after', '\nExit codes: 0 green, 1 red, 3 none, 4 crashed or stale.')
    .action(showHealth);
  withExamples(command, 'verdict health', 'verdict health --project shop --environment staging --max-age 1h --json');
}

function showHealth(flags: HealthFlags): Promise<void> {
  return withStore(flags.store, { ...processContext, create: false }, async (store) => {
    const matches = (await store.scopes()).filter((scope) => isIn(scope, flags));
    const scopes = flags.json || matches.length === 0 ? [findScope(matches, flags) ?? unknownScope(flags)] : matches;
    const codes: number[] = [];
    for (const scope of scopes) {
      const report = await store.health(scope, flags.maxAge);
      codes.push(healthExitCode(report));
      if (flags.json) await print(`${JSON.stringify(report, null, 2)}\n`);
      else await print(renderHealth(report, await store.status(scope), outputStyle()));
    }
    process.exitCode = [exit.incomplete, exit.red, exit.nothingRan].find((code) => codes.includes(code)) ?? exit.green;
  });
}
