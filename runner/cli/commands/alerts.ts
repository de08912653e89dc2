import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { exit } from '../../health/exit-code.ts';
import { isIn } from '../../health/scope.ts';
import type { Scope } from '../../health/types.ts';
import { renderAlerts } from '../../reports/terminal/health.ts';
import { inert, verdictSymbol } from '../../reports/terminal/style.ts';
import { withStore } from '../../store/access.ts';
import { envOption, withExamples } from '../options/flags.ts';
import { addScopeFlags, storeOption } from '../options/store-flags.ts';
import { outputStyle, print, processContext, warn } from '../output/terminal.ts';

type Flags = Partial<Scope> & { store: string; json?: boolean; test?: boolean; env?: string };

export function define(command: Command): void {
  addScopeFlags(command.addOption(storeOption()))
    .option('--test', "send a trial message to each of an environment's channels, and show each answer")
    .addOption(envOption())
    .option('--json', 'print JSON for programs')
    .action((flags: Flags) => (flags.test ? tryChannels(flags) : showAlerts(flags)));
  withExamples(
    command,
    'verdict alerts',
    'verdict alerts --project shop --json',
    'verdict alerts --test --env staging.env.yaml',
  );
}

async function tryChannels(flags: Flags): Promise<void> {
  if (flags.environment !== undefined) throw new InvalidInput('--test takes --env FILE, and not --environment');
  const { environmentOf } = await import('../options/inputs.ts');
  const { sendTrial } = await import('../../alerts/trial.ts');
  const environment = await environmentOf(flags);
  const channels = await sendTrial(environment, flags.project);
  const off =
    environment.alerts.off ?? (channels.length === 0 ? `${environment.name} has no alert channel` : undefined);
  const style = outputStyle();
  const lines = channels.map(
    ({ channel, ok, answer, error }) =>
      `${verdictSymbol(ok ? 'passed' : 'failed', style)} ${inert(error ?? `${channel} answered ${answer}`)}\n`,
  );
  await print(flags.json ? `${JSON.stringify({ channels, off }, null, 2)}\n` : lines.join(''));
  if (off) warn(off);
  if (channels.some(({ ok }) => !ok)) process.exitCode = exit.red;
  else if (off) process.exitCode = exit.nothingRan;
}

async function showAlerts(flags: Flags): Promise<void> {
  if (flags.env !== undefined) throw new InvalidInput('--env is for --test; narrow the feed with --environment NAME');
  const feed = await withStore(flags.store, { ...processContext, create: false }, (store) => store.alerts());
  const alerts = feed.filter((alert) => isIn(alert, flags));
  await print(flags.json ? `${JSON.stringify(alerts, null, 2)}\n` : renderAlerts(alerts, outputStyle()));
}
