import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { useCaseTexts, withoutTests } from '../../authoring/stories/use-cases.ts';
import { manifestsArgument, withExamples } from '../options/flags.ts';
import { loadInputs, manifestPaths } from '../options/inputs.ts';
import { addPullRequestFlag, lateFailureHandler } from '../output/pull-request.ts';
import { stopSignal, warn } from '../output/terminal.ts';
import { say, write } from '../output/written-tests.ts';
import { dryRunFlag } from './generate-from-suite.ts';
import { defineHurl } from './generate-hurl.ts';
import { defineOpenApi } from './generate-openapi.ts';
import { definePostman } from './generate-postman.ts';
import { addModelFlags, type ModelFlags, runAndReview } from './run-and-review.ts';

interface RequirementFlags extends ModelFlags {
  from?: string;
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
    .argument('[id]', "a requirement of the manifest (with --from, by default the file's name or the Jira key)")
    .argument(...manifestsArgument);
  addModelFlags(addPullRequestFlag(requirement))
    .option('--from <source>', 'take the use cases from FILE.feature, or from xray:KEY, the Xray tests of a Jira story')
    .option('--openapi <file>', 'describe this API to the model (default: one beside the manifest)')
    .option('--flow-map <file>', 'describe these pages to the model (default: those beside the manifest)')
    .option('--out <file>', "where new tests go (default: with the requirement's other tests)")
    .option(...dryRunFlag)
    .action(fromRequirement);
  withExamples(
    requirement,
    'verdict generate requirement REQ-1 verdict.yaml --env staging.env.yaml --model llm',
    'verdict generate requirement --from orders.feature --model llm',
  );
}

async function fromRequirement(first: string | undefined, rest: string[], flags: RequirementFlags): Promise<void> {
  // A story has an id of its own, so the first argument may be a manifest already.
  const isPath = first && (/\.(ya?ml|json)$/i.test(first) || (/^\.|[\\/]/.test(first) && existsSync(first)));
  const [id, given] = flags.from && isPath ? [undefined, [first, ...rest]] : [first, rest];
  const signal = stopSignal();
  const { manifest: before, environment } = await loadInputs(given, flags);
  const story = flags.from
    ? await (await import('../../authoring/stories/story.ts')).readStory(flags.from, before, environment, {
        ...flags,
        signal,
        onWarning: warn,
      })
    : undefined;
  const requirement = id ?? story?.id;
  if (!requirement) throw new InvalidInput("give a requirement's id, or --from FILE.feature or xray:KEY");
  const { generateForRequirement } = await import('../../authoring/model/generate.ts');
  const paths = manifestPaths(given);
  const change = await generateForRequirement({
    ...flags,
    paths,
    file: flags.out,
    requirement,
    story,
    environment,
    signal,
    onWarning: warn,
    onLateFailure: lateFailureHandler(),
  });
  const { manifest, added, updated, unchanged } = await write(change, flags.dryRun);
  if (story) {
    for (const source of withoutTests(story, requirement, manifest)) say(`no test  ${source}`);
    // A review judges the tests by the story's steps, which the manifest does not hold.
    const listed = manifest.requirements?.[requirement];
    if (listed)
      manifest.requirements = { ...manifest.requirements, [requirement]: { ...listed, useCases: useCaseTexts(story) } };
  }
  const written = new Set([...added, ...updated, ...unchanged]);
  const keys = manifest.tests.filter((test) => written.has(test.key) && test.enabled !== false).map(({ key }) => key);
  if (!flags.dryRun && keys.length > 0)
    process.exitCode = await runAndReview(manifest, keys, environment, flags, signal);
}
