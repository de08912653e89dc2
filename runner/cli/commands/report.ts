import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { loadResults } from '../../../manifest-schema/results.ts';
import { writeOutput } from '../../files/output.ts';
import { isIn } from '../../health/scope.ts';
import type { Scope } from '../../health/types.ts';
import { inert } from '../../reports/terminal/style.ts';
import { wholeNumber, withExamples } from '../options/flags.ts';
import { addScopeFlags, storeOption } from '../options/store-flags.ts';
import { type ReportFile, reportOption, writeReports } from '../output/report-files.ts';
import { processContext, screen } from '../output/terminal.ts';

interface ReportFlags extends Partial<Scope> {
  report?: ReportFile[];
  store: string;
  out?: string;
  runs: number;
}

export function define(command: Command): void {
  command
    .argument('[results]', 'a saved results document')
    .addOption(reportOption().conflicts(['out', 'runs', 'project', 'environment']))
    .optionsGroup('A dashboard:')
    .addOption(storeOption())
    .option('--out <dir>', 'write the dashboard into this folder')
    .option('--runs <n>', "how many of each project's newest runs it covers", wholeNumber(1, 10_000), 30);
  addScopeFlags(command).action(async (file: string | undefined, flags: ReportFlags) => {
    if (file !== undefined && flags.report) return writeFromFile(file, flags.report);
    if (file === undefined && flags.out) return writeDashboard(flags.out, flags);
    throw new InvalidInput('give either RESULTS with --report FORMAT=FILE, or --store STORE with --out DIR');
  });
  withExamples(
    command,
    'verdict report results.json --report junit=junit.xml --report html=report.html',
    'verdict report --store .verdict/store.db --out dashboard',
  );
}

function writeFromFile(file: string, reports: ReportFile[]): Promise<void> {
  if (reports.some((report) => resolve(report.file) === resolve(file)))
    throw new InvalidInput(`a report would replace ${file}, which it is made from`);
  return writeReports(loadResults(file), reports, [file]);
}

async function writeDashboard(folder: string, { store: location, runs, project, environment }: ReportFlags) {
  const { withStore } = await import('../../store/access.ts');
  const { dashboardFiles } = await import('../../reports/dashboard/files.tsx');
  await withStore(location, { ...processContext, create: false }, async (store) => {
    const scopes = (await store.scopes()).filter((scope) => isIn(scope, { project, environment }));
    // A mistyped store must not replace a good dashboard with an empty one.
    if (scopes.length === 0) throw new InvalidInput('the store holds no such project, so no dashboard was written');
    for await (const [path, text] of dashboardFiles(store, scopes, runs)) writeOutput(join(folder, path), text);
  });
  screen.write(`Wrote ${inert(join(folder, 'index.html'))}\n`);
}
