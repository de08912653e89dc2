import { relative } from 'node:path';
import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { pack } from '../../archive/pack.ts';
import { planTests } from '../../engine/plan.ts';
import { inert } from '../../reports/terminal/style.ts';
import { plural } from '../../values/plain-text.ts';
import { envOption, manifestsArgument, withExamples } from '../options/flags.ts';
import { loadInputs } from '../options/inputs.ts';
import { print, warn } from '../output/terminal.ts';

export function define(command: Command): void {
  command
    .argument(...manifestsArgument)
    .addOption(envOption())
    .requiredOption('--out <dir>', 'a new or empty folder')
    .action(packCommand);
  withExamples(command, 'verdict pack --env production.env.yaml --out shop-checks', 'shop-checks/run-tests');
}

async function packCommand(paths: string[], flags: { env?: string; out: string }): Promise<void> {
  const { manifest, environment } = await loadInputs(paths, flags);
  if (!environment.file) throw new InvalidInput('pack needs --env FILE');
  // Throws for a target of the wrong type, which is better found now than where the archive is run.
  planTests(manifest, manifest.tests, environment);
  const { variables, leftOut } = await pack(manifest, { ...environment, file: environment.file }, flags.out);
  const out = inert(flags.out);
  const script = process.platform === 'win32' ? '\\run-tests.cmd' : '/run-tests';
  for (const file of leftOut)
    warn(
      `${relative('.', file)} seems to hold credentials, and is left out; have the module read them from a variable, or put the file in place where the archive runs`,
    );
  await print(
    `Packed ${plural(manifest.tests.length, 'test')} into ${out}; run them with ${out}${script}\nIt reads at run time: ${variables.join(', ') || 'no variable'}\n`,
  );
}
