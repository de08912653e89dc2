import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Results } from '../../manifest-schema/types.ts';
import { stringifyJson } from '../../manifest-schema/values/json.ts';
import { renderReport } from '../reports/terminal/report.ts';
import { type ReportFile, reportOption, writeReports } from './report-files.ts';
import { print, screen, writeOutput } from './terminal.ts';

/** The document as JSON with a line for each result, in pieces, since a large run's is too long for one string. */
function* documentText({ results, ...head }: Results): Generator<string> {
  yield `${stringifyJson(head, 2).slice(0, -2)},\n  "results": [`;
  for (let from = 0; from < results.length; from += 1000) {
    const lines = results.slice(from, from + 1000).map((result) => stringifyJson(result));
    yield `${from > 0 ? ',' : ''}\n    ${lines.join(',\n    ')}`;
  }
  yield '\n  ]\n}\n';
}

export function saveDocument(document: Results, file: string): void {
  writeOutput(file, Buffer.concat(Array.from(documentText(document), (piece) => Buffer.from(piece))));
}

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

/**
 * Gives people the report, and programs the document: in a file, or on standard output unless that is a terminal.
 * `sources` are the files that the document was read from.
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
