import type { Command } from 'commander';
import { manifestsArgument, withExamples } from '../options/flags.ts';
import { loadInputs, manifestPaths } from '../options/inputs.ts';
import { addPullRequestFlag, lateFailureHandler } from '../output/pull-request.ts';
import { stopSignal, warn } from '../output/terminal.ts';
import { write } from '../output/written-tests.ts';
import { dryRunFlag } from './generate-from-suite.ts';
import { defineHurl } from './generate-hurl.ts';
import { defineOpenApi } from './generate-openapi.ts';
import { definePostman } from './generate-postman.ts';
import { addModelFlags, type ModelFlags, runAndReview } from './run-and-review.ts';

interface RequirementFlags extends ModelFlags {
  openapi?: string;
  flowMap?: string;
  out?: string;
  dryRun?: boolean;
}

export function define(command: Command): void {
  withExamples(command, 'verdict generate openapi --help', 'verdict generate requirement --help');
  for (const defineSource of [defineOpenApi, definePostman, defineHurl]) defineSource(command);

  const requirement = command
    .command('requirement')
    .description("have a model write tests for a requirement's use cases, and run them")
    .argument('<id>', 'a requirement of the manifest')
    .argument(...manifestsArgument);
  addModelFlags(addPullRequestFlag(requirement))
    .option('--openapi <file>', 'describe this API to the model (default: one beside the manifest)')
    .option('--flow-map <file>', 'describe these pages to the model (default: those beside the manifest)')
    .option('--out <file>', "where new tests go (default: with the requirement's other tests)")
    .option(...dryRunFlag)
    .action(fromRequirement);
  withExamples(requirement, 'verdict generate requirement REQ-1 verdict.yaml --env staging.env.yaml --model llm');
}

async function fromRequirement(requirement: string, given: string[], flags: RequirementFlags): Promise<void> {
  const signal = stopSignal();
  const { environment } = await loadInputs(given, flags);
  const { generateForRequirement } = await import('../../authoring/model/generate.ts');
  const paths = manifestPaths(given);
  const change = await generateForRequirement({
    ...flags,
    paths,
    file: flags.out,
    requirement,
    environment,
    signal,
    onWarning: warn,
    onLateFailure: lateFailureHandler(),
  });
  const { manifest, added, updated, unchanged } = await write(change, flags.dryRun);
  const written = new Set([...added, ...updated, ...unchanged]);
  const keys = manifest.tests.filter((test) => written.has(test.key) && test.enabled !== false).map(({ key }) => key);
  if (!flags.dryRun && keys.length > 0)
    process.exitCode = await runAndReview(manifest, keys, environment, flags, signal);
}
