import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import type { Manifest } from '../../../manifest-schema/types.ts';
import { useCaseTexts, withoutTests } from '../../authoring/stories/use-cases.ts';
import { messageOf } from '../../errors/target-error.ts';
import { manifestsArgument, sinceFlag, withExamples } from '../options/flags.ts';
import { loadInputs, manifestPaths } from '../options/inputs.ts';
import { addPullRequestFlag, lateFailureHandler } from '../output/pull-request.ts';
import { say, stopSignal, warn } from '../output/terminal.ts';
import { write } from '../output/written-tests.ts';
import { dryRunFlag } from './generate-from-suite.ts';
import { defineHurl } from './generate-hurl.ts';
import { defineOpenApi } from './generate-openapi.ts';
import { definePostman } from './generate-postman.ts';
import { addModelFlags, knowledgeOf, type ModelFlags, runAndReview } from './run-and-review.ts';

interface RequirementFlags extends ModelFlags {
  from?: string;
  since?: string;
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
    .argument(
      '[id]',
      "a requirement of the manifest (with --from, by default the file's name or the Jira key; with --since, each)",
    )
    .argument(...manifestsArgument);
  addModelFlags(addPullRequestFlag(requirement))
    .option('--from <source>', 'take the use cases from FILE.feature, or from xray:KEY, the Xray tests of a Jira story')
    .option(...sinceFlag)
    .option('--openapi <file>', 'describe this API to the model (default: one beside the manifest)')
    .option('--flow-map <file>', 'describe these pages to the model (default: those beside the manifest)')
    .option('--out <file>', "where new tests go (default: with the requirement's other tests)")
    .option(...dryRunFlag)
    .action(fromRequirement);
  withExamples(
    requirement,
    'verdict generate requirement REQ-1 verdict.yaml --env staging.env.yaml --model llm',
    'verdict generate requirement --from orders.feature --model llm',
    'verdict generate requirement --since origin/main --knowledge notes --model llm',
  );
}

async function fromRequirement(first: string | undefined, rest: string[], flags: RequirementFlags): Promise<void> {
  // A story has an id of its own, and --since needs none, so the first argument may be a manifest already.
  const isPath = first && (/\.(ya?ml|json)$/i.test(first) || (/^\.|[\\/]/.test(first) && existsSync(first)));
  const [id, given] = (flags.from || flags.since) && isPath ? [undefined, [first, ...rest]] : [first, rest];
  const signal = stopSignal();
  const { manifest: before, environment } = await loadInputs(given, flags);
  const story = flags.from
    ? await (await import('../../authoring/stories/story.ts')).readStory(flags.from, before, environment, {
        ...flags,
        signal,
        onWarning: warn,
      })
    : undefined;
  const ids = await requirementsToDo(id ?? story?.id, before, flags.since);
  const knowledge = await knowledgeOf(flags, environment, signal);
  const { generateForRequirement } = await import('../../authoring/model/generate.ts');
  const options = { ...flags, paths: manifestPaths(given), file: flags.out, story, knowledge, environment, signal };
  const written = new Set<string>();
  const failures: string[] = [];
  let manifest = before;
  for (const requirement of ids) {
    if (ids.length > 1) say(`Writing tests for ${requirement}.`);
    const onLateFailure = lateFailureHandler();
    try {
      const change = await generateForRequirement({ ...options, requirement, onWarning: warn, onLateFailure });
      const proposal = await write(change, flags.dryRun);
      for (const key of [...proposal.added, ...proposal.updated, ...proposal.unchanged]) written.add(key);
      manifest = proposal.manifest;
    } catch (error) {
      if (ids.length === 1 || signal.aborted || error instanceof InvalidInput) throw error;
      warn(`${requirement} got no tests: ${messageOf(error)}`);
      failures.push(requirement);
    }
  }
  if (story) {
    const requirement = id ?? story.id;
    for (const source of withoutTests(story, requirement, manifest)) say(`no test  ${source}`);
    // A review judges the tests by the story's steps, which the manifest does not hold.
    const listed = manifest.requirements?.[requirement];
    if (listed)
      manifest.requirements = { ...manifest.requirements, [requirement]: { ...listed, useCases: useCaseTexts(story) } };
  }
  const keys = manifest.tests.filter((test) => written.has(test.key) && test.enabled !== false).map(({ key }) => key);
  if (!flags.dryRun && keys.length > 0)
    process.exitCode = await runAndReview(manifest, keys, environment, flags, signal, knowledge);
  if (failures.length > 0) throw new Error(`no tests were written for ${failures.join(', ')}`);
}

/** The one that is named, or else with `--since` all that are listed, the touched ones first. */
async function requirementsToDo(named: string | undefined, manifest: Manifest, since?: string): Promise<string[]> {
  const listed = Object.keys(manifest.requirements ?? {});
  if (since === undefined) {
    if (named) return [named];
    throw new InvalidInput("give a requirement's id, --since REF, or --from FILE.feature or xray:KEY");
  }
  if (!named && listed.length === 0) throw new InvalidInput('the manifest lists no "requirements" to write tests for');
  const { ids, remark } = await (await import('../../planning/touched.ts')).touchedSince(manifest, since);
  say(remark);
  return named ? [named] : [...new Set([...ids, ...listed])];
}
