import { randomUUID } from 'node:crypto';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import type { Manifest, Results, Test } from '../../../manifest-schema/types.ts';
import { triggers } from '../../../manifest-schema/vocabulary.ts';
import type { InstalledArchive } from '../../archive/installed.ts';
import { type RunOptions, runManifest } from '../../engine/run.ts';
import { selectTests } from '../../engine/select.ts';
import { exit, exitCode } from '../../health/exit-code.ts';
import { scopeText } from '../../health/scope.ts';
import { type LogLevel, openLog, withLogging } from '../../logging.ts';
import type { Recording } from '../../recording/record.ts';
import { renderExchange } from '../../reports/terminal/exchange.ts';
import { renderFailure } from '../../reports/terminal/failure.ts';
import { Progress } from '../../reports/terminal/progress.ts';
import { checkStoreLocation, storeSecrets } from '../../store/location.ts';
import {
  addInputFlags,
  addRunningFlags,
  allowSkipsFlag,
  commaSeparated,
  defaultEnvironment,
  defaultManifest,
  environmentNameOption,
  logLevelOption,
  type RunningFlags,
  repeatable,
  revisionFlag,
  verboseFlag,
  withExamples,
} from '../options/flags.ts';
import {
  findDefault,
  type InputFlags,
  type Inputs,
  loadInputs,
  manifestPaths,
  nameEnvironment,
  printPassedOver,
  refuseUnusedTargets,
} from '../options/inputs.ts';
import { rerunCommand } from '../options/rerun.ts';
import { keepOption } from '../options/store-flags.ts';
import { lastFailed, noteFailures } from '../output/last-failed.ts';
import { addOutputFlags, type OutputFlags, outputFiles, publish, removeOldOutputs } from '../output/publish.ts';
import { outputsAmong, processContext, screen, stopSignal, warn } from '../output/terminal.ts';
import { collectSooner, tuneCompilerFor } from '../start/v8.ts';

/** The flags that are passed to the engine unchanged. */
type EngineFlags = Pick<RunOptions, 'shard' | 'batch' | 'trigger' | 'revision' | 'artifacts' | 'verbose' | 'headed'>;

export interface RunFlags extends InputFlags, OutputFlags, RunningFlags, EngineFlags, NonNullable<Results['policy']> {
  key?: string[];
  kind?: string[];
  requirement?: string[];
  tag?: string[];
  plan?: string;
  shadow?: boolean;
  /** Set by an archive's `run-tests` to the archive's folder. */
  archive?: string;
  store?: string;
  environment?: string;
  prune?: boolean;
  keep?: number;
  logLevel?: LogLevel;
  showHttp?: boolean;
  lastFailed?: boolean;
  watch?: boolean;
}

export const selectionOf = ({ key, kind, requirement, tag }: RunFlags) => ({
  keys: key,
  kinds: kind,
  requirements: requirement,
  tags: tag,
});

export function define(command: Command): void {
  addOutputFlags(addRunFlags(command))
    .optionsGroup('While you write tests:')
    .option('--headed', 'show the browser, one test at a time, and keep it open at a failure')
    .option('--last-failed', 'only the tests that were red when they last ran here')
    .addOption(
      new Option('--watch', 'keep watching the files, and run again each test that an edit changes').conflicts([
        'plan',
        'shard',
      ]),
    )
    .action(runCommand);
  withExamples(
    command,
    'verdict run',
    'verdict run tests/ --env staging.env.yaml --tag smoke',
    "verdict run --target api=http://127.0.0.1:3000 --key 'orders.*'",
    'verdict run --output results.json --report junit=junit.xml',
  );
}

export function addRunFlags(command: Command): Command {
  addInputFlags(command)
    .optionsGroup('Selecting tests (each may be repeated):')
    .option('--key <glob>', 'by key', commaSeparated)
    .option('--kind <kind>', 'by kind', commaSeparated)
    .option('--requirement <id>', 'by requirement', repeatable)
    .option('--tag <tag>', 'by tag', repeatable)
    .option('--shard <i/n>', 'split the tests into n shards, and run the i-th, counting from 1', shard)
    .option('--batch <id>', "an id that all shards of one run share (default: the CI run's id)")
    .option('--plan <file>', 'the tests of a plan from "verdict plan"')
    .option('--shadow', 'with --plan: run every test, and record the failures that the plan would have missed')
    .addOption(new Option('--archive <dir>').hideHelp());
  return addRunningFlags(command)
    .option('--fail-on-flaky', 'exit 1 if a test passed only on a retry')
    .option('--fail-on-skip', 'exit 3 if an enabled test was skipped')
    .option(...allowSkipsFlag)
    .optionsGroup('Recording:')
    .option('--store <store>', 'record the run in a SQLite file or at a postgres:// URL')
    .addOption(environmentNameOption())
    .option('--prune', 'retire from the store the tests that this manifest no longer has')
    .addOption(keepOption())
    .addOption(new Option('--trigger <trigger>', 'why this run was made').choices(triggers))
    .option(...revisionFlag)
    .option('--artifacts <dir>', 'where screenshots go (default: .verdict/artifacts)')
    .option(...verboseFlag)
    .option('--show-http', 'print each HTTP request and its response, redacted')
    .addOption(logLevelOption());
}

function shard(text: string) {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError('Write it as I/N, with I from 1 to N.');
  return { index, count };
}

export async function runCommand(paths: string[], given: RunFlags): Promise<void> {
  const signal = stopSignal();
  removeOldOutputs(given, [...paths, given.env, given.plan, ...[defaultManifest, defaultEnvironment].map(findDefault)]);
  const archive = given.archive
    ? new (await import('../../archive/installed.ts')).InstalledArchive(given.archive)
    : undefined;
  const flags = { ...archive?.flags, ...given };
  const named = archive && paths.length === 0 ? [archive.manifest] : paths;
  const commandFor = ({ environment }: Inputs) =>
    rerunCommand(archive?.command ?? 'verdict run', paths, given, environment.secrets);
  const load = () => loadInputs(named, flags);
  const run = (inputs: Inputs, filter?: RunOptions['filter']) =>
    runOnce(inputs, flags, { command: commandFor(inputs), signal, filter }, archive);
  if (flags.watch) {
    const watched = [...manifestPaths(named), flags.env ?? findDefault(defaultEnvironment) ?? []].flat();
    process.exitCode = await (await import('./watch.ts')).watch({ paths: watched, load, run, signal });
  } else {
    const document = await run(await load());
    process.exitCode = document ? exitCode(document) : exit.nothingRan;
  }
}

/** Gives no document if `--last-failed`, or the filter, leaves nothing to run. */
async function runOnce(
  { manifest, environment }: Inputs,
  flags: RunFlags,
  given: Pick<RunOptions, 'command' | 'signal' | 'filter'>,
  archive?: InstalledArchive,
): Promise<Results | undefined> {
  const { store, prune, keep: keepMs } = flags;
  printPassedOver(manifest, environment);
  const selection = selectionOf(flags);
  refuseUnusedTargets(flags, manifest, environment, selection);
  if (store === undefined && (prune || keepMs)) throw new InvalidInput('--prune and --keep need --store');
  if (store === '') throw new InvalidInput('--store is empty; is its variable set?');
  if (store) for (const secret of storeSecrets(store)) environment.secrets.add(secret);
  nameEnvironment(environment, flags);
  if (store) checkStoreLocation(store, process.env);
  if (flags.shadow && !flags.plan) throw new InvalidInput('--shadow needs --plan');
  const scope = { project: manifest.project, environment: environment.name };
  const recording = store && { ...processContext, store, manifest, environment, setup: flags, prune, keepMs };
  const failed = flags.lastFailed && !given.filter && lastFailed(scope);
  const plan = await savedPlan(flags, manifest);
  const planned = flags.shadow ? undefined : plan?.selects;
  const redInStore = plan && recording ? await (await recorder()).failingBefore(recording) : [];
  const narrowed = failed ? ({ key }: Test) => failed.has(key) : given.filter;
  const filter = narrowed && planned ? (test: Test) => narrowed(test) && planned(test) : (narrowed ?? planned);
  if (narrowed && selectTests(manifest.tests, { ...selection, filter }).tests.length === 0) {
    if (failed) screen.write('No selected test was red when it last ran here, so nothing was run.\n');
    return undefined;
  }
  const log = await openLog(flags.logLevel);
  let progress: Progress | undefined;
  let isTuned = false;
  let subjects = 0;
  const exchanges: string[] = [];
  const options: RunOptions = {
    ...flags,
    ...selection,
    runId: randomUUID(),
    deadlineMs: flags.deadline,
    ...given,
    filter,
    rank: plan?.rank(new Set([...lastFailed(scope), ...redInStore])),
    onStart(tests) {
      progress = new Progress({ ...screen, live: screen.live && !log }, tests.length, scopeText(scope));
    },
    onResult(result) {
      // Tune only at the first verdict, when all the code that the run needs has been loaded.
      if (!isTuned && result.verdict !== 'skipped') {
        tuneCompilerFor(progress?.total ?? 0);
        isTuned = true;
      }
      if (result.subject && ++subjects === 50) collectSooner();
      progress?.add(result);
    },
    onHold(result) {
      const hint = 'The browser stays open at this failure. Close its window to go on, or press Ctrl-C to stop.';
      progress?.say(`\n${renderFailure([result], screen.style)}\n\n${screen.style.bold(hint)}\n`);
    },
    onWarning: warn,
    onExchange: flags.showHttp ? (exchange) => exchanges.push(renderExchange(exchange, screen.style)) : undefined,
  };
  const run = () => runManifest(manifest, environment, withLogging(options, log)).finally(() => progress?.stop());
  let document = await (recording ? runLeased(recording, options, run) : run());
  Object.assign(document, plan?.account(document, flags.shadow));
  for (const exchange of exchanges) screen.write(exchange);
  noteFailures(document);
  try {
    if (recording) document = await (await recorder()).recordRun(document, recording);
  } finally {
    // A run that cannot be recorded is still shown; the error then gives the exit code.
    await publish(document, flags);
    archive?.keep(document);
  }
  return document;
}

const recorder = () => import('../../recording/record.ts');

async function runLeased(recording: Recording, options: RunOptions, run: () => Promise<Results>) {
  const { runId = '', trigger = 'manual' } = options;
  const { tests } = selectTests(recording.manifest.tests, options);
  return (await recorder()).underLease(recording, { runId, trigger, tests }, run);
}

async function savedPlan({ plan, artifacts, store, ...flags }: RunFlags, manifest: Manifest) {
  if (!plan) return undefined;
  const isOutput = outputsAmong([...outputFiles(flags), artifacts, store]);
  return (await import('../../planning/saved-plan.ts')).loadPlan(plan, manifest, isOutput);
}
