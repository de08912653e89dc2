import type { Command } from 'commander';
import { manifestsArgument, withExamples } from '../options/flags.ts';
import { environmentOf, loadInputs, manifestPaths } from '../options/inputs.ts';
import { stopSignal, warn } from '../output/terminal.ts';
import { say, sayLeftOver, targetName, write } from '../output/written-tests.ts';
import { addModelFlags, type ModelFlags, runAndReview } from './run-and-review.ts';

interface OpenApiFlags {
  project?: string;
  target: string;
  out: string;
  env?: string;
  dryRun?: boolean;
}

interface RequirementFlags extends ModelFlags {
  openapi?: string;
  flowMap?: string;
  out?: string;
  dryRun?: boolean;
}

const dryRun = ['--dry-run', 'show the change as a diff, and write nothing'] as const;

export function define(command: Command): void {
  withExamples(command, 'verdict generate openapi --help', 'verdict generate requirement --help');
  const openapi = command
    .command('openapi')
    .description('write a test for each operation of a Swagger 2.0 or OpenAPI 3 document')
    .argument('<file>', 'the document, in JSON or YAML')
    .option('--project <name>', "the project's name; needed for a new manifest")
    .option('--target <name>', 'the target that the tests name', targetName, 'api')
    .requiredOption('--out <file>', 'the manifest to write or add to')
    .option('--env <file>', 'for a manifest with kinds of its own: the environment that lists their plug-ins')
    .option(...dryRun)
    .action(fromOpenApi);
  withExamples(openapi, 'verdict generate openapi openapi.yaml --project shop --target api --out verdict.yaml');

  const requirement = command
    .command('requirement')
    .description("have a model write tests for a requirement's use cases, and run them")
    .argument('<id>', 'a requirement of the manifest')
    .argument(...manifestsArgument);
  addModelFlags(requirement)
    .option('--openapi <file>', 'describe this API to the model (default: one beside the manifest)')
    .option('--flow-map <file>', 'describe these pages to the model (default: those beside the manifest)')
    .option('--out <file>', "where new tests go (default: with the requirement's other tests)")
    .option(...dryRun)
    .action(fromRequirement);
  withExamples(requirement, 'verdict generate requirement REQ-1 verdict.yaml --env staging.env.yaml --model llm');
}

async function fromOpenApi(file: string, { project, target, out, env, dryRun }: OpenApiFlags): Promise<void> {
  const { ApiDocument } = await import('../../authoring/openapi/document.ts');
  const { testsFromOpenApi } = await import('../../authoring/openapi/generate.ts');
  const tests = testsFromOpenApi(await ApiDocument.read(file), target);
  const registry = env ? (await environmentOf({ env })).registry : undefined;
  const change = { ...tests, registry, paths: [out], project, by: 'openapi' as const, mayReplace: () => true };
  const proposal = await write(change, dryRun);
  sayLeftOver(proposal, change, target);
  if (proposal.added.length > 0)
    say(`The URL of the target "${target}" must include any base path, and its auth any credentials.`);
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
  });
  const { manifest, added, updated, unchanged } = await write(change, flags.dryRun);
  const written = new Set([...added, ...updated, ...unchanged]);
  const keys = manifest.tests.filter((test) => written.has(test.key) && test.enabled !== false).map(({ key }) => key);
  if (!flags.dryRun && keys.length > 0)
    process.exitCode = await runAndReview(manifest, keys, environment, flags, signal);
}
