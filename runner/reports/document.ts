import type { Results } from '../../manifest-schema/types.ts';
import { withinLimit } from '../engine/budget.ts';
import { writeOutput } from '../files/output.ts';
import { stringifyJson } from '../values/json.ts';
import { limits } from '../values/limits.ts';

/** The document as JSON with a line for each result, in pieces, since a large run's is too long for one string. */
function* piecesOf({ results, ...head }: Results): Generator<string> {
  yield `${stringifyJson(head, 2).slice(0, -2)},\n  "results": [`;
  for (let from = 0; from < results.length; from += 100) {
    const lines = results.slice(from, from + 100).map((result) => stringifyJson(result));
    yield `${from > 0 ? ',' : ''}\n    ${lines.join(',\n    ')}`;
  }
  yield '\n  ]\n}\n';
}

/** The document as JSON, shortened if needed so that Verdict can read it back. */
export function documentText(document: Results): Iterable<string> {
  const pieces: string[] = [];
  let length = 0;
  for (const piece of piecesOf(document)) {
    length += piece.length;
    // Most documents are far from the limit, and are not worth measuring.
    if (length > limits.importBytes / 16) return piecesOf(withinLimit(document));
    pieces.push(piece);
  }
  return pieces;
}

export const saveDocument = (document: Results, file: string) => writeOutput(file, documentText(document));
