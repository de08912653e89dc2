import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Results } from '../../../manifest-schema/types.ts';
import { removeOutput } from '../../files/output.ts';
import { documentText, saveDocument } from '../../reports/document.ts';
import { renderReport } from '../../reports/terminal/report.ts';
import { type ReportFile, reportOption, writeReports } from './report-files.ts';
import { print, screen } from './terminal.ts';

export interface OutputFlags {
  output?: string;
  report?: ReportFile[];
}

export function addOutputFlags(command: Command): Command {
  return command
    .option('-o, --output <file>', 'write the results document here')
    .addOption(reportOption())
    .hook('preAction', () => {
      const { output = '-', report = [] } = command.opts<OutputFlags>();
      const clash = report.find(({ file }) => resolve(file) === resolve(output));
      if (clash)
        command.error(`error: the ${clash.format} report would go where the results document goes; see --output`);
    });
}

export const outputFiles = ({ output, report = [] }: OutputFlags) =>
  [output, ...report.map(({ file }) => file)].filter((file): file is string => file !== undefined && file !== '-');

/** Removes earlier output files, so that they cannot be mistaken for this command's if it dies. */
export function removeOldOutputs(flags: OutputFlags, inputs: (string | undefined)[] = []): void {
  const isInput = (file: string) => inputs.some((input) => input && resolve(input) === resolve(file));
  for (const file of outputFiles(flags)) if (!isInput(file)) removeOutput(file);
}

/**
 * Prints the report to standard error, and writes the document to a file, or to standard output unless that is a
 * terminal. `sources` are the files that the document was read from.
 */
export async function publish(
  document: Results,
  { output, report }: OutputFlags = {},
  sources: string[] = [],
): Promise<void> {
  screen.write(renderReport(document, screen.style));
  try {
    if (output && output !== '-') saveDocument(document, output);
    else if (output || !process.stdout.isTTY) for (const piece of documentText(document)) await print(piece);
  } finally {
    await writeReports(document, report, sources);
  }
}
