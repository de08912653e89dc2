import type { PathSegments, SourcePlace } from './types.ts';

/** Lets a program recognise a problem without reading its message. `field` names the field concerned. */
interface Coded {
  code?: 'missing-field' | 'unknown-field' | 'unknown-value' | 'duplicate-key';
  field?: string;
}

/** Something wrong with an input, and where. It stays data until the command line prints it. */
export interface Problem extends Partial<SourcePlace>, Coded {
  message: string;
  /** The value's place in the document, such as `tests[0].spec.path`. */
  path?: string;
}

/** A problem that knows its place in a document but not yet in a file. */
export interface Finding extends Coded {
  segments: PathSegments;
  message: string;
  /** Point at the key and not at its value. */
  atKey?: boolean;
}

const quoted = (names: string[]) => names.map((name) => `"${name}"`).join(', ');

/** Collects findings about one part of a document. Paths start at that part. */
export class Findings {
  constructor(
    readonly all: Finding[] = [],
    private readonly path: PathSegments = [],
    private readonly parent?: Findings,
  ) {}

  /** The path from the root. It is built on demand, as most parts have no finding. */
  get base(): PathSegments {
    return this.parent ? [...this.parent.base, ...this.path] : this.path;
  }

  at(...path: PathSegments): Findings {
    return new Findings(this.all, path, this);
  }

  report(path: PathSegments, message: string | undefined, details?: Omit<Finding, 'segments' | 'message'>): void {
    if (message) this.all.push({ segments: [...this.base, ...path], message, ...details });
  }

  /** Returns how many of the fields are present. */
  atMostOne(fields: object, names: string[]): number {
    let given = 0;
    for (const name of names) {
      if ((fields as Record<string, unknown>)[name] !== undefined && ++given > 1)
        this.report([name], `give only one of ${quoted(names)}`, { atKey: true });
    }
    return given;
  }

  exactlyOne(fields: object, names: string[]): void {
    if (this.atMostOne(fields, names) > 0) return;
    this.report([], `one of ${quoted(names)} is needed`, { atKey: true, code: 'missing-field', field: names[0] });
  }
}

/** For data that has no file. */
export const problemOf = ({ segments, atKey: _, ...rest }: Finding): Problem => ({ path: pathText(segments), ...rest });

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

/** The first message of an `InvalidInput`, without its place. Any other error is thrown on. */
export const firstProblem = (error: unknown) => problemsOf(error)[0]?.message ?? '';
