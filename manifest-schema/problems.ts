import type { PathSegments, SourcePlace } from './types.ts';

/** Something wrong with an input, and where. It stays data until the command line prints it. */
export interface Problem extends Partial<SourcePlace> {
  message: string;
  /** The value's place in the document, such as `tests[0].spec.path`. */
  path?: string;
}

/** A problem that knows its place in a document but not yet in a file. */
export interface Finding {
  segments: PathSegments;
  message: string;
  /** Point at the key and not at its value. */
  atKey?: boolean;
}

/** The manifest, the environment or the usage is invalid, and nothing was run. */
export class InvalidInput extends Error {
  override name = 'InvalidInput';
  readonly problems: Problem[];

  constructor(problems: Problem[] | string) {
    const list = typeof problems === 'string' ? [{ message: problems }] : problems;
    super(list.map(describeProblem).join('\n'));
    this.problems = list;
  }
}

export function describeProblem({ file, line, column, path, message }: Problem): string {
  const place = file && line ? `${file}:${line}:${column}` : (file ?? path);
  return place ? `${place}: ${message}` : message;
}

export const pathText = (segments: PathSegments) =>
  segments.map((key, index) => (typeof key === 'number' ? `[${key}]` : index === 0 ? key : `.${key}`)).join('');

/** The problems of an `InvalidInput`. Any other error is thrown on. */
export function problemsOf(error: unknown): Problem[] {
  if (error instanceof InvalidInput) return error.problems;
  throw error;
}
