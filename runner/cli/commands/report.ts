import { resolve } from 'node:path';
import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { loadResults } from '../../../manifest-schema/results.ts';
import { withExamples } from '../flags.ts';
import { type ReportFile, reportOption, writeReports } from '../report-files.ts';

export function define(command: Command): void {
  command
    .argument('<results>', 'a saved results document')
    .addOption(reportOption().makeOptionMandatory())
    .action(async (file: string, { report }: { report: ReportFile[] }) => {
      if (report.some((target) => resolve(target.file) === resolve(file)))
        throw new InvalidInput(`a report would replace ${file}, which it is made from`);
      await writeReports(loadResults(file), report, [file]);
    });
  withExamples(command, 'verdict report results.json --report junit=junit.xml --report html=report.html');
}
