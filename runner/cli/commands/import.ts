import { dirname } from 'node:path';
import type { Command } from 'commander';
import { InvalidInput, type Problem, problemsOf } from '../../../manifest-schema/problems.ts';
import { parseResults } from '../../../manifest-schema/results.ts';
import { readText } from '../../../manifest-schema/source/source.ts';
import { countsText } from '../../../manifest-schema/summary.ts';
import type { Results } from '../../../manifest-schema/types.ts';
import { secretsOf } from '../../authoring/safety/portability.ts';
import type { Ignored } from '../../health/fold.ts';
import { policyOf } from '../../health/manifest-summary.ts';
import { scopeText } from '../../health/scope.ts';
import { Cancellation } from '../../process/cancellation.ts';
import { claimantsIn, withChanges } from '../../recording/changes.ts';
import { withSecretsHidden } from '../../recording/foreign-results.ts';
import type { Report } from '../../recording/junit.ts';
import { afterRecording } from '../../recording/record.ts';
import { RemoteServer } from '../../server/client.ts';
import { withStore } from '../../store/access.ts';
import { recordLapsed } from '../../store/active-runs.ts';
import { evidenceFiles } from '../../store/evidence-files.ts';
import { type Recorded, recordIn } from '../../store/recording.ts';
import type { EvidenceSource } from '../../store/runs.ts';
import { stringifyJson } from '../../values/json.ts';
import { limits } from '../../values/limits.ts';
import { plural } from '../../values/plain-text.ts';
import { shortList } from '../../values/shorten.ts';
import { withExamples } from '../options/flags.ts';
import { environmentOf } from '../options/inputs.ts';
import { keepOption, refuseStoreWithServer, serverOption, storeOption } from '../options/store-flags.ts';
import { processContext, say, warn } from '../output/terminal.ts';

interface ImportFlags {
  store: string;
  server?: string;
  project?: string;
  environment?: string;
  env?: string;
  keep?: number;
}

interface SavedRun {
  file: string;
  document: Results;
  evidence: EvidenceSource;
}

const uploadMs = 5 * 60_000;

export function define(command: Command): void {
  command
    .argument('<results...>', 'results documents, or the JUnit XML reports of one run')
    .addOption(storeOption())
    .addOption(serverOption().conflicts(['env', 'keep']))
    .option('--project <name>', 'the project to record JUnit reports under')
    .option('--environment <name>', 'record the runs under this environment; needed for JUnit reports')
    .option('--env <file>', "an environment description, whose channels get that environment's alerts")
    .addOption(keepOption())
    .action(async (files: string[], flags: ImportFlags) => {
      refuseStoreWithServer(command);
      if (flags.environment === '') throw new InvalidInput('--environment needs a name');
      const runs = await readRuns(files, flags);
      await (flags.server === undefined
        ? toStore(runs, flags)
        : toServer(runs, new RemoteServer(flags.server, process.env)));
    });
  withExamples(
    command,
    'verdict import results.json --store .verdict/store.db',
    'verdict import junit.xml --project shop --environment ci',
    'verdict import results.json --server https://verdict.example.com --environment staging',
  );
}

/** All are read before any is recorded, so that a malformed one changes nothing. */
async function readRuns(files: string[], { project, environment }: ImportFlags): Promise<SavedRun[]> {
  const problems: Problem[] = [];
  const runs: SavedRun[] = [];
  const reports = new Map<string, Report>();
  const junit = () => import('../../recording/junit.ts');
  for (const file of files) {
    try {
      const text = readText(file, limits.importBytes);
      if (/^\s*</.test(text) || (/\.xml$/i.test(file) && !/^\s*\{/.test(text))) {
        reports.set(file, (await junit()).reportOf(text, file));
        continue;
      }
      const saved = parseResults(text, file);
      if (project !== undefined && project !== saved.project)
        problems.push({ file, message: `this run is of the project "${saved.project}", not "${project}"` });
      const document = { ...saved, environment: environment ?? saved.environment };
      runs.push({ file, document, evidence: evidenceFiles(document, ['.', dirname(file)]) });
    } catch (error) {
      problems.push(...problemsOf(error));
    }
  }
  if (problems.length > 0) throw new InvalidInput(problems);
  const [first] = reports.keys();
  if (first !== undefined) {
    if (!project || !environment) throw new InvalidInput('a JUnit report needs --project NAME and --environment NAME');
    const document = (await junit()).junitResults([...reports.values()], project, environment);
    const file = reports.size > 1 ? `${first} and ${reports.size - 1} more` : first;
    runs.push({ file, document, evidence: () => undefined });
  }
  return runs.sort((a, b) => Date.parse(a.document.finishedAt) - Date.parse(b.document.finishedAt));
}

const inFile =
  (file: string) =>
  (error: unknown): never => {
    throw new InvalidInput(problemsOf(error).map((problem) => ({ ...problem, file })));
  };

async function toStore(runs: SavedRun[], flags: ImportFlags): Promise<void> {
  const description = flags.env === undefined ? undefined : await environmentOf(flags);
  if (description) for (const run of runs) run.document = withSecretsHidden(run.document, secretsOf(description));
  await withStore(flags.store, { ...processContext, create: true }, async (store) => {
    for (const run of runs)
      run.document = await withChanges(run.document, store, claimantsIn(run.document), description?.secrets);
    const outcomes = await store.database.write(async (queries) => {
      const recorded = new Map<SavedRun, Recorded>();
      for (const run of runs) {
        const { document, evidence, file } = run;
        const policy = description?.name === document.environment ? policyOf(description) : undefined;
        await recordLapsed(queries, () => false, document);
        recorded.set(run, await recordIn(queries, document, { evidence, policy }).catch(inFile(file)));
      }
      return recorded;
    });
    for (const [run, { isNew, missingEvidence, ignored }] of outcomes)
      printOutcome(run, isNew, missingEvidence.length, ignored);
    if (description?.alerts.off) warn(description.alerts.off);
    for (const scope of new Map(runs.map(({ document }) => [scopeText(document), document])).values()) {
      const environment = description?.name === scope.environment ? description : undefined;
      await afterRecording(store, scope, { environment, keepMs: flags.keep, warn });
    }
  });
}

async function toServer(runs: SavedRun[], server: RemoteServer): Promise<void> {
  for (const run of runs) {
    const send = (method: string, path: string, body: string | Buffer) =>
      new Cancellation()
        .within(uploadMs, (limit) => server.ask(method, path, limit, body), 'the upload')
        .catch(inFile(run.file));
    const { runId, recorded, missingEvidence, ignored } = await send(
      'POST',
      'api/imports',
      stringifyJson(run.document),
    );
    // A run that is known under another environment gets that environment's name after its id.
    const ids: unknown[] = [run.document.runId, `${run.document.runId}@${run.document.environment}`];
    if (!ids.includes(runId) || !Array.isArray(missingEvidence)) throw server.notVerdict();
    let missing = 0;
    for (const hash of missingEvidence) {
      const bytes = run.evidence(hash);
      if (bytes) await send('PUT', `api/evidence/${hash}`, Buffer.from(bytes));
      else missing++;
    }
    printOutcome(run, recorded === true, missing, ignored as Ignored | undefined);
  }
}

function printOutcome({ file, document }: SavedRun, isNew: boolean, missing: number, ignored?: Ignored): void {
  const what = `${scopeText(document)} (${countsText(document.summary) || 'no tests'})`;
  say(`${file}: ${isNew ? 'recorded' : 'already recorded'} for ${what}`);
  const reasons: [string[] | undefined, string][] = [
    [ignored?.ofOtherSpec, 'the current manifest has a different version of the test'],
    [ignored?.retired, 'the test is disabled here, or no longer in the manifest'],
  ];
  for (const [keys = [], why] of reasons) {
    if (keys.length > 0)
      warn(`${file}: health does not count ${plural(keys.length, 'result')}, as ${why}: ${shortList(keys, 10)}`);
  }
  if (ignored?.absent)
    warn(
      `${file}: it lacks ${plural(ignored.absent.length, 'earlier test')} of its suites; each keeps its last verdict until "verdict forget --key" names it: ${shortList(ignored.absent, 10)}`,
    );
  if (missing > 0) warn(`${file}: no file with the right hash was found for ${plural(missing, 'screenshot')}`);
}
