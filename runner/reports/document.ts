import type { Results } from '../../manifest-schema/types.ts';
import { withinLimit } from '../engine/budget.ts';
import { writeOutput } from '../files/output.ts';
import { stringifyJson } from '../values/json.ts';
import { limits } from '../values/limits.ts';

/** The document as JSON with a line for each result, in pieces, since a large run's is too long for one string. */
function* piecesOf({ results, ...head }: Results): Generator<string> {
  let piece = `${stringifyJson(head, 2).slice(0, -2)},\n  "results": [`;
  for (const [index, result] of results.entries()) {
    piece += `${index > 0 ? ',' : ''}\n    ${stringifyJson(result)}`;
    // Larger pieces would outlive the quick collections, and pile up.
    if (piece.length < 50_000) continue;
    yield piece;
    piece = '';
  }
  yield `${piece}\n  ]\n}\n`;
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
