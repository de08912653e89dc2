import type { Command } from 'commander';
import type { Environment } from '../../../environments/environment.ts';
import type { Manifest, Results } from '../../../manifest-schema/types.ts';
import { Knowledge } from '../../authoring/knowledge/briefing.ts';
import { readNotes } from '../../authoring/knowledge/notes.ts';
import { modelOf } from '../../authoring/model/model.ts';
import { reviewRed } from '../../authoring/model/review.ts';
import { trialRun } from '../../authoring/trial.ts';
import { propose } from '../../authoring/writer/propose.ts';
import { exit, exitCode } from '../../health/exit-code.ts';
import { saveDocument } from '../../reports/document.ts';
import { renderReport } from '../../reports/terminal/report.ts';
import { allowCommandsFlag, envOption, knowledgeFlag } from '../options/flags.ts';
import { lateFailureHandler, pendingRequest } from '../output/pull-request.ts';
import { processContext, say, screen, warn } from '../output/terminal.ts';
import { printDiff, save, targetName } from '../output/written-tests.ts';

export interface ModelFlags {
  env?: string;
  model: string;
  apply?: boolean;
  allowCommands?: boolean;
  output?: string;
  store?: string;
  knowledge?: string;
}

export const addModelFlags = (command: Command) =>
  command
    .addOption(envOption())
    .requiredOption('--model <target>', 'a model target of the environment', targetName)
    .option(...knowledgeFlag)
    .option('--apply', 'write what a review decides; without it, that is only shown')
    .option(...allowCommandsFlag)
    .option('--store <file or url>', 'record the runs here')
    .option('-o, --output <file>', 'write the results document of the first run here');

/** Reads the notes of `--knowledge`, if it is given. */
export async function knowledgeOf(flags: ModelFlags, environment: Environment, signal: AbortSignal) {
  if (flags.knowledge === undefined) return undefined;
  const options = {
    allowCommands: flags.allowCommands,
    artifacts: pendingRequest()?.artifacts,
    signal,
    onWarning: warn,
  };
  return new Knowledge(await readNotes(flags.knowledge, environment), environment, options);
}

/** Runs generated tests, has the red ones reviewed, and with `--apply` writes the changes and runs those. Gives the exit code. */
export async function runAndReview(
  manifest: Manifest,
  keys: string[],
  environment: Environment,
  flags: ModelFlags,
  signal: AbortSignal,
  knowledge?: Knowledge,
): Promise<number> {
  const artifacts = flags.output ? undefined : pendingRequest()?.artifacts;
  const options = { allowCommands: flags.allowCommands, artifacts, signal, onWarning: warn };
  const model = modelOf(environment, flags.model, options);
  const run = async (current: Manifest, chosen: string[]): Promise<Results> => {
    const results = await trialRun(current, chosen, environment, options);
    screen.write(renderReport(results, screen.style));
    pendingRequest()?.runs.push(results);
    const { store } = flags;
    if (!store) return results;
    const { recordRun } = await import('../../recording/record.ts');
    return recordRun(results, { ...processContext, store, manifest: current, environment, setup: options });
  };
  const results = await run(manifest, keys);
  if (flags.output) saveDocument(results, flags.output);
  if (exitCode(results) !== exit.red) return exitCode(results);

  const { reviews, change } = await reviewRed(manifest, results, environment, model, lateFailureHandler(), knowledge);
  for (const { key, decision, reason } of reviews)
    say(`${decision === 'none' ? 'no review' : decision.padEnd(9)} ${key}: ${reason}`);
  if (change.drafts.length === 0) return exit.red;
  const proposal = await (flags.apply ? save : propose)(change);
  await printDiff(proposal);
  for (const key of proposal.kept) say(`kept      ${key}: a person has changed it`);
  if (!flags.apply) say('Nothing of the review was written; --apply writes it.');

  const updated = reviews.filter(({ key, decision }) => decision === 'update' && proposal.updated.includes(key));
  if (!flags.apply || updated.length === 0) return exit.red;
  const again = await run(
    proposal.manifest,
    updated.map(({ key }) => key),
  );
  // A red test that was disabled has not turned green.
  const red = results.summary.failed + results.summary.error;
  return again.status === 'completed' ? (again.summary.passed === red ? exit.green : exit.red) : exit.incomplete;
}
