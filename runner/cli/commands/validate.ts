import type { Command } from 'commander';
import { Secrets } from '../../../environments/secrets.ts';
import { loadManifest } from '../../../manifest-schema/load.ts';
import { routingWarnings } from '../../alerts/routing-warnings.ts';
import { planTests } from '../../engine/plan.ts';
import { Redactor } from '../../engine/redactor.ts';
import { builtIn } from '../../registry/built-in.ts';
import { renderSkips } from '../../reports/terminal/report.ts';
import { inert, verdictSymbol } from '../../reports/terminal/style.ts';
import { plural } from '../../values/plain-text.ts';
import { addInputFlags, defaultEnvironment, withExamples } from '../options/flags.ts';
import {
  findDefault,
  type InputFlags,
  loadInputs,
  manifestPaths,
  printPassedOver,
  refuseUnusedTargets,
} from '../options/inputs.ts';
import { outputStyle, print } from '../output/terminal.ts';

export function define(command: Command): void {
  addInputFlags(command).action(validate);
  withExamples(command, 'verdict validate', 'verdict validate tests/ --env staging.env.yaml');
}

async function validate(paths: string[], flags: InputFlags): Promise<void> {
  const hasEnvironment = flags.env ?? flags.target ?? (paths.length === 0 && findDefault(defaultEnvironment));
  const { manifest, environment } = hasEnvironment
    ? await loadInputs(paths, flags)
    : { manifest: await loadManifest(manifestPaths(paths), builtIn), environment: undefined };
  printPassedOver(manifest, environment);
  if (environment) refuseUnusedTargets(flags, manifest, environment);
  const style = outputStyle();
  const lines = [
    `${verdictSymbol('passed', style)} ${inert(manifest.project)} is valid: ${plural(manifest.tests.length, 'test')}`,
  ];
  if (environment) {
    const plans = planTests(manifest, manifest.tests, environment);
    const redactor = new Redactor(
      new Secrets([...environment.secrets, ...plans.flatMap((plan) => plan.secrets ?? [])]),
    );
    const skips = plans.flatMap(({ test, skip }) =>
      skip ? { key: test.key, message: redactor.written(skip.reason), unexpected: skip.unexpected } : [],
    );
    lines.push(
      `On ${inert(environment.name)}, ${manifest.tests.length - skips.length} would run and ${skips.length} would be skipped.`,
    );
    if (skips.length > 0) lines.push(renderSkips(skips, style));
    const { off, channels } = environment.alerts;
    for (const warning of [...(off ? [off] : []), ...routingWarnings(channels, manifest.tests)])
      lines.push(`${style.yellow('warning')}: ${inert(warning)}`);
  }
  await print(`${lines.join('\n')}\n`);
}
