import { fieldsOf } from '../../runner/values/values.ts';
import { headOfTests } from './test-spans.ts';
import { parseYaml } from './yaml.ts';

/** Throws unless the piece means the same alone as in its file, and has nothing to report. */
function parsePiece(text: string, depth: number) {
  const piece = parseYaml(text, depth);
  const { documents, hasAliases, cutValues, foldedLines } = piece;
  if (documents.length !== 1 || hasAliases || cutValues.length + foldedLines.length > 0) throw new Error('not alone');
  return piece;
}

/**
 * Parses a long list of tests a piece at a time, so that the parser's events are dropped while they are cheap to collect.
 * Undefined if the text must be parsed whole. A cut inside quotes or brackets leaves them open, and so is noticed.
 */
export function parseInPieces(text: string, pieceLength = 8000): ReturnType<typeof parseYaml> | undefined {
  const head = text.length > 2 * pieceLength && headOfTests.exec(text);
  if (!head || /%TAG|[\r\n]\.\.\./.test(text)) return undefined;
  const start = head.index + head[0].length;
  const cutAfter = (from: number) => text.indexOf(`\n${head[1]}- `, from + pieceLength) + 1;
  const lists: unknown[] = [];
  let hasRawScalars = false;
  let from = start;
  try {
    for (let to = cutAfter(from); to > 0; from = to, to = cutAfter(from)) {
      const piece = parsePiece(text.slice(from, to), 1);
      lists.push(piece.documents[0]);
      hasRawScalars ||= piece.hasRawScalars;
    }
    // The last tests stay in the file, with its other keys.
    const rest = parsePiece(text.slice(0, start) + text.slice(from), 0);
    const file = fieldsOf(rest.documents[0]);
    if (!Array.isArray(file.tests)) return undefined;
    file.tests = [...lists, file.tests].flat();
    return { ...rest, hasRawScalars: hasRawScalars || rest.hasRawScalars };
  } catch {
    return undefined;
  }
}
