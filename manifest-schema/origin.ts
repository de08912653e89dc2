import { type Finding, type Problem, pathText, problemOf } from './problems.ts';
import { Source } from './source/source.ts';
import type { PathSegments, SourcePlace } from './types.ts';

/** Where a test, or a part of one, is written. */
export interface Origin {
  /** None for data that a program built. */
  source?: { file?: string; locate(path: PathSegments): SourcePlace | undefined };
  path: PathSegments;
  /** For each item of `spec.steps`, where routines have moved them. */
  steps?: Origin[];
  /** The row of `cases` that a test was made from. */
  row?: Origin;
  /** The `use` that brought a routine's step here. */
  use?: Origin;
}

/** Where a part of an expanded test is written. */
export function originAt(origin: Origin, path: PathSegments): Origin {
  const moved = path[0] === 'spec' && path[1] === 'steps' && origin.steps?.[path[2] as number];
  if (moved) return originAt(moved, path.slice(3));
  return { source: origin.source, path: [...origin.path, ...path], use: origin.use, row: origin.row };
}

export const placeAt = (origin?: Origin) => origin?.source?.locate(origin.path);

export function lineOf(origin: Origin): string {
  const place = placeAt(origin);
  return place ? `${place.file}:${place.line}` : pathText(origin.path);
}

/** Collects the problems of a manifest. A routine or a test with cases is expanded many times, and reported once. */
export class ProblemList {
  readonly #bySource: Map<Origin['source'], Map<string, [Origin, Finding]>>;

  constructor(sources: Origin['source'][] = []) {
    this.#bySource = new Map(sources.map((source) => [source, new Map()]));
  }

  add(within: Origin, finding: Finding): void {
    const origin = originAt(within, finding.segments);
    const known = this.#bySource.get(origin.source) ?? new Map();
    const id = `${origin.path} ${finding.message}`;
    if (!known.has(id)) this.#bySource.set(origin.source, known.set(id, [origin, finding]));
  }

  /** In the order of the files, and then of the lines. */
  get all(): Problem[] {
    return [...this.#bySource.values()].flatMap((known) =>
      Array.from(known.values(), ([origin, finding]) => {
        const { source, path, use, row } = origin;
        const context = [use && `as used at ${lineOf(use)}`, row && `with the case at ${lineOf(row)}`].filter(Boolean);
        const message = context.length > 0 ? `${finding.message} (${context.join(', ')})` : finding.message;
        const found = { ...finding, message, segments: path };
        return source instanceof Source ? source.problem(found) : problemOf(found);
      }).sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0)),
    );
  }
}
