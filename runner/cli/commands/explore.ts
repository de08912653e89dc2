import type { Command } from 'commander';
import { loadManifest } from '../../../manifest-schema/load.ts';
import { explore } from '../../authoring/explore/explore.ts';
import { saveFlowMap } from '../../authoring/explore/flow-map.ts';
import { propose } from '../../authoring/writer/propose.ts';
import { exit } from '../../health/exit-code.ts';
import { plural } from '../../values/plain-text.ts';
import { defaultManifest, envOption, wholeNumber, withExamples } from '../options/flags.ts';
import { environmentOf, findDefault } from '../options/inputs.ts';
import { addPullRequestFlag } from '../output/pull-request.ts';
import { stopSignal, warn } from '../output/terminal.ts';
import { saveBeside, say, sayFirst, sayLeftOver, targetName, write } from '../output/written-tests.ts';

interface Flags {
  env?: string;
  project?: string;
  target?: string;
  out: string;
  maxPages: number;
  maxActions: number;
  allowCommands?: boolean;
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
    .action(exploreCommand);
  withExamples(command, 'verdict explore --env staging.env.yaml --project shop --out pages.yaml');
}

async function exploreCommand({ env, project, out, ...flags }: Flags): Promise<void> {
  const signal = stopSignal();
  const environment = await environmentOf({ env });
  const sites = [...environment.targets.values()].filter(({ type }) => type === 'http');
  const target = flags.target ?? ((sites.length === 1 && sites[0]?.name) || 'app');
  // Check before the slow crawl that the manifest can be added to.
  const { registry } = environment;
  const { manifest } = await propose({ paths: [], file: out, project, drafts: [], registry });
  // A sign-in may use the routines of the file that is written to, or else those of the default manifest.
  const usual = manifest.routines.size === 0 && findDefault(defaultManifest);
  const { routines } = usual ? await loadManifest(usual, registry).catch(() => manifest) : manifest;

  const { map, screenshots, leftOut, ...tests } = await explore(environment, {
    ...flags,
    target,
    routines,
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
    mayReplace: () => true,
  };
  const proposal = await write(change);
  if (map.stoppedBy.length === 0) sayLeftOver(proposal, change, target);
}
