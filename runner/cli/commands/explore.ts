import type { Command } from 'commander';
import type { Environment } from '../../../environments/environment.ts';
import { loadManifest } from '../../../manifest-schema/load.ts';
import type { Manifest, Test } from '../../../manifest-schema/types.ts';
import { explore } from '../../authoring/explore/explore.ts';
import { saveFlowMap } from '../../authoring/explore/flow-map.ts';
import { readNotes } from '../../authoring/knowledge/notes.ts';
import { pagesOf } from '../../authoring/pages-of-tests.ts';
import { propose } from '../../authoring/writer/propose.ts';
import { exit } from '../../health/exit-code.ts';
import { plural } from '../../values/plain-text.ts';
import { fieldsOf, listOf } from '../../values/values.ts';
import { defaultManifest, envOption, knowledgeFlag, sinceFlag, wholeNumber, withExamples } from '../options/flags.ts';
import { environmentOf, findDefault } from '../options/inputs.ts';
import { addPullRequestFlag } from '../output/pull-request.ts';
import { say, stopSignal, warn } from '../output/terminal.ts';
import { saveBeside, sayFirst, sayLeftOver, targetName, write } from '../output/written-tests.ts';

interface Flags {
  env?: string;
  project?: string;
  target?: string;
  out: string;
  maxPages: number;
  maxActions: number;
  allowCommands?: boolean;
  knowledge?: string;
  since?: string;
}

export function define(command: Command): void {
  addPullRequestFlag(command)
    .addOption(envOption())
    .option('--project <name>', "the project's name; needed for a new manifest")
    .option('--target <name>', 'the target to explore (default: app, or the only one of type http)', targetName)
    .requiredOption('--out <file>', 'the manifest to write or add to; the flow map goes beside it')
    .option('--max-pages <n>', 'the most pages to visit', wholeNumber(1), 50)
    .option('--max-actions <n>', 'the most clicks, and values given to fields', wholeNumber(0), 300)
    .option('--allow-commands', "run the target's setup, start and teardown commands")
    .option(...knowledgeFlag)
    .option(...sinceFlag)
    .action(exploreCommand);
  withExamples(command, 'verdict explore --env staging.env.yaml --project shop --out pages.yaml');
}

async function exploreCommand({ env, project, out, knowledge, since, ...flags }: Flags): Promise<void> {
  const signal = stopSignal();
  const environment = await environmentOf({ env });
  const sites = [...environment.targets.values()].filter(({ type }) => type === 'http');
  const target = flags.target ?? ((sites.length === 1 && sites[0]?.name) || 'app');
  // Check before the slow crawl that the manifest can be added to.
  const { registry } = environment;
  const { manifest } = await propose({ paths: [], file: out, project, drafts: [], registry });
  const notes = knowledge === undefined ? [] : await readNotes(knowledge, environment, true);
  // Routines for the sign-in, and requirements' paths, are those of the file that is written to, or else of the default manifest.
  const usual = async () => {
    const file = findDefault(defaultManifest);
    return file ? loadManifest(file, registry).catch(() => manifest) : manifest;
  };
  const { routines } = manifest.routines.size > 0 ? manifest : await usual();
  const hasClaims = Object.values(manifest.requirements ?? {}).some(({ paths, coverage }) => paths ?? coverage);
  const first =
    since === undefined ? [] : await touchedPages(hasClaims ? manifest : await usual(), since, environment, target);

  const { map, screenshots, leftOut, ...tests } = await explore(environment, {
    ...flags,
    target,
    routines,
    notes,
    first,
    signal,
    onProgress: say,
    onWarning: warn,
  });
  sayFirst(map.pages.flatMap(({ path, problem }) => (problem ? `no test  ${path}: ${problem}` : [])));
  sayFirst(leftOut.map((line) => `left out ${line}`));
  for (const limit of map.stoppedBy) warn(`there is more to explore than --${limit} allows`);
  say(`${plural(map.pages.length, 'page')}; wrote ${saveFlowMap(map, screenshots, out, saveBeside)}.`);
  if (tests.drafts.length === 0) {
    say('Found nothing to test: no test both passed on the application and failed without it, so none was written.');
    process.exitCode = exit.nothingRan;
    return;
  }
  const change = {
    ...tests,
    registry,
    paths: [],
    file: out,
    project,
    by: 'explore' as const,
    // Without the notes, a test of the locked page would take the place of one that gets past the gate.
    mayReplace: (old: Test) => knowledge !== undefined || !passesGate(old),
  };
  const proposal = await write(change);
  if (map.stoppedBy.length === 0) sayLeftOver(proposal, change, target);
}

/** The explorer gives `allowPost` only to the steps of notes. */
const passesGate = ({ steps }: Test) =>
  steps.some(({ spec }) => listOf(fieldsOf(spec).steps).some(({ allowPost }) => allowPost));

/** The pages that each test of the touched requirements opens. */
async function touchedPages(manifest: Manifest, since: string, environment: Environment, target: string) {
  const { ids, remark } = await (await import('../../planning/touched.ts')).touchedSince(manifest, since);
  say(remark);
  return ids.flatMap((id) => {
    const tests = manifest.tests.filter(({ requirement }) => requirement === id);
    const pages = tests.map((test) => pagesOf([test], environment, target));
    if (pages.flat().length === 0) say(`No test of ${id} opens a page of ${target}, so its pages are not known.`);
    return pages;
  });
}
