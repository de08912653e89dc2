import { readFileSync, statSync } from 'node:fs';
import { TooDeep } from '../../runner/values/json.ts';
import { limits, mebibytes } from '../../runner/values/limits.ts';
import { maskCredentials } from '../credentials.ts';
import { type Finding, InvalidInput, type Problem, pathText } from '../problems.ts';
import type { PathSegments, SourcePlace } from '../types.ts';
import { parseInPieces } from './pieces.ts';
import { Positions } from './positions.ts';
import { parseRawJson, RawScalar } from './raw-scalar.ts';
import { type TestSpan, testSpans } from './test-spans.ts';
import { parseYaml, TooLarge } from './yaml.ts';

export const fileErrors: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'this is a folder, not a file',
  EACCES: 'no permission to read this file',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'the file is not UTF-8 text; save it as UTF-8',
};

function orInvalid<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof InvalidInput) throw error;
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new InvalidInput([{ file, message: fileErrors[code] ?? message }]);
  }
}

const tooLarge = (maxBytes: number) => new Error(`the file is past the limit of ${mebibytes(maxBytes)}`);

/** A UTF-8 file's text, without a byte order mark. Throws `InvalidInput`. */
export const textOf = (bytes: Uint8Array, file: string, maxBytes = limits.manifestBytes) =>
  orInvalid(file, () => {
    if (bytes.length > maxBytes) throw tooLarge(maxBytes);
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    if (text.includes('\0')) throw new Error(fileErrors.ERR_ENCODING_INVALID_ENCODED_DATA);
    return text;
  });

/** As `textOf`, from the disk. */
export const readText = (file: string, maxBytes = limits.manifestBytes) =>
  orInvalid(file, () => {
    if (statSync(file).size > maxBytes) throw tooLarge(maxBytes);
    return textOf(readFileSync(file), file, maxBytes);
  });

export interface Parsed {
  value: unknown;
  /** Whether it holds any `RawScalar`, which `resolveScalars` must resolve against the schema. */
  hasRawScalars: boolean;
}

/** The text of a YAML or JSON file: it parses it, and turns places in the data into lines and columns. */
export class Source {
  #positions?: { start: number; within: Positions };
  #testSpans?: TestSpan[];
  #lineStarts?: number[];

  constructor(
    readonly file: string,
    readonly text: string,
    /** Hides what a quoted line must not show. */
    readonly mask: (line: string) => string = maskCredentials,
  ) {}

  /** Throws `InvalidInput`. */
  async parse(): Promise<Parsed> {
    let yaml: ReturnType<typeof parseYaml>;
    try {
      const json = parseCleanJson(this.text);
      if (json) return json;
      yaml = parseInPieces(this.text) ?? parseYaml(this.text);
    } catch (error) {
      throw new InvalidInput(await this.#syntaxProblems(error));
    }
    const { documents, hasRawScalars, cutValues, foldedLines } = yaml;
    if (foldedLines.length > 0) {
      const message = 'this would be read as a part of the assertion before it; start it with a dash';
      throw new InvalidInput(foldedLines.map((offset) => ({ ...this.#placeAt(offset), message })));
    }
    if (cutValues.length > 0) {
      const message = 'an unquoted # starts a comment; quote the whole value, or put a space after the # if it is one';
      throw new InvalidInput(cutValues.map((offset) => ({ ...this.#placeAt(offset), message })));
    }
    const [value, ...others] = documents.filter((document) => document !== null);
    if (value === undefined) throw new InvalidInput([{ ...this.#placeAt(0), message: 'the file is empty' }]);
    if (others.length === 0) return { value, hasRawScalars };
    const second = [...this.text.matchAll(/^---/gm)].at(1 - documents.length)?.index ?? 0;
    throw new InvalidInput([{ ...this.#placeAt(second), message: 'a second YAML document; give each its own file' }]);
  }

  /** Empty for a file that is small enough to parse whole. */
  get testSpans(): TestSpan[] {
    this.#testSpans ??= this.text.length > 500_000 ? testSpans(this.text) : [];
    return this.#testSpans;
  }

  locate(segments: PathSegments, atKey = false): SourcePlace {
    const [first, index, ...inner] = segments;
    const span = first === 'tests' && typeof index === 'number' ? this.testSpans[index] : undefined;
    const [start, end] = span ?? [0, this.text.length];
    if (this.#positions?.start !== start) this.#positions = { start, within: positionsIn(this.text.slice(start, end)) };
    // A test's own text is a map in JSON, and a list of one in YAML.
    const way = !span ? segments : this.text[start] === '{' ? inner : [0, ...inner];
    return this.#placeAt(start + this.#positions.within.offsetOf(way, atKey));
  }

  problem({ segments, message, atKey, code, field }: Finding): Problem {
    const place = this.locate(segments, atKey);
    // A typo such as {TOKEN:value} turns a secret into a key, so mask in the message whatever is masked in the line.
    const line = this.#lineAt(place.line);
    const shown = this.mask(line);
    const guarded = message.replace(/"(.+?)"(?=[\s;:,?]|$)/g, (whole, quoted) =>
      line.includes(quoted) && !shown.includes(quoted) ? '"***"' : whole,
    );
    return { ...place, code, message: guarded, ...(guarded === message && { path: pathText(segments), field }) };
  }

  async #syntaxProblems(error: unknown): Promise<Problem[]> {
    const { mark, reason, message } = error as Error & { mark?: { position: number }; reason?: string };
    const first = { offset: mark?.position ?? 0, message: reason ?? message };
    if (/maxDepth/.test(first.message)) return [{ ...this.#placeAt(first.offset), message: new TooDeep().message }];
    if (error instanceof TooDeep || error instanceof TooLarge) return [{ ...this.#placeAt(0), message }];
    const { explainSyntax } = await import('./syntax.ts');
    return explainSyntax(this.text, first).map(({ offset, message }) => ({ ...this.#placeAt(offset), message }));
  }

  /** The first 5,000 characters of a line. */
  #lineAt(line: number): string {
    const start = this.#lineStarts?.[line - 1] ?? 0;
    return this.text.slice(start, Math.min(this.#lineStarts?.[line] ?? Infinity, start + 5000));
  }

  #placeAt(offset: number): SourcePlace {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    const starts = this.#lineStarts;
    let line = 0;
    for (let step = 2 ** 26; step >= 1; step /= 2) if ((starts[line + step] ?? Infinity) <= offset) line += step;
    const start = starts[line] ?? 0;
    const end = starts[line + 1] ?? this.text.length;
    // A minified file is one long line, of no use to quote.
    const text = end - start > 500 ? undefined : this.mask(this.text.slice(start, end).trimEnd());
    return { file: this.file, line: line + 1, column: offset - start + 1, text };
  }
}

function positionsIn(text: string): Positions {
  try {
    return new Positions(text);
  } catch {
    // Valid JSON that is not valid YAML, such as a DEL character in a string.
    return new Positions('');
  }
}

/** JSON with no error and no repeated key. Anything else is left to the YAML parser, which can say what is wrong. */
function parseCleanJson(text: string): Parsed | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  try {
    const { value, pairs, hasRawScalars } = parseRawJson(text);
    return countPairs(value) === pairs ? { value, hasRawScalars } : undefined;
  } catch (error) {
    if (error instanceof TooDeep) throw error;
    return undefined;
  }
}

function countPairs(value: unknown): number {
  if (typeof value !== 'object' || value instanceof RawScalar) return 0;
  let pairs = 0;
  if (Array.isArray(value)) for (const item of value) pairs += countPairs(item);
  else for (const name in value) pairs += 1 + countPairs(value[name as keyof typeof value]);
  return pairs;
}
