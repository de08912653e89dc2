import type { Results } from '../../manifest-schema/types.ts';
import { stringifyJson } from '../../manifest-schema/values/json.ts';
import { renderReport } from '../reports/terminal/report.ts';
import { print, screen, writeOutput } from './terminal.ts';

/** The document as JSON with a line for each result, in pieces, since a large run's is too long for one string. */
export function* documentText({ results, ...head }: Results): Generator<string> {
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

/** Gives people the report, and programs the document: in a file, or on standard output unless that is a terminal. */
export async function publish(document: Results, output?: string): Promise<void> {
  screen.write(renderReport(document, screen.style));
  if (output && output !== '-') saveDocument(document, output);
  else if (output || !process.stdout.isTTY) for (const piece of documentText(document)) await print(piece);
}
