/** Checks a test whose cases, defaults and routines have been expanded, and makes a plain test of it. */
import { posix } from 'node:path';
import type { Registry } from '../kinds/definition.ts';
import { type Fields, fieldsOf, isObject, withValueAt } from '../runner/values/values.ts';
import { conform, type Format, formatOf } from './conform.ts';
import { expandTest } from './expand/plain-test.ts';
import { specHash } from './hash.ts';
import type { InputFile, InputFiles } from './input-files.ts';
import type { Shared } from './manifest-file.ts';
import { type Origin, originAt, type ProblemList } from './origin.ts';
import { isPlainlyValid } from './plain-schemas.ts';
import { type Finding, firstProblem } from './problems.ts';
import { type Schemas, SharedSchemas } from './shared-schemas.ts';
import type { TestRules } from './test-rules.ts';
import type { PathSegments, Test, WrittenTest } from './types.ts';

export interface Shaped {
  written?: WrittenTest;
  /** None if it is too malformed to expand. */
  test?: Test;
  origin: Origin;
  malformed: Finding[];
}

export class TestChecker {
  readonly #format: Format;
  /** The values of `schema` assertions that must be compiled to be checked. */
  readonly #schemas: { origin: Origin; segments: PathSegments; schema: unknown }[] = [];
  readonly #shared: SharedSchemas;

  constructor(
    readonly registry: Registry,
    readonly inputs: InputFiles,
    readonly problems: ProblemList,
  ) {
    this.#format = formatOf('test', registry);
    this.#shared = new SharedSchemas(problems);
  }

  /** Checks the manifest's own schemas, and lets the tests that are checked later refer to them. */
  shareSchemas(written: Map<string, Shared<Fields>>): Schemas {
    const all = Array.from(written, ([name, { checked, origin }]) => {
      const { generated: _, ...schema } = fieldsOf(checked);
      if (!isPlainlyValid(schema)) this.#schemas.push({ origin, segments: [], schema });
      return { name, schema, origin };
    });
    this.#shared.define(all);
    return new Map(all.map(({ name, schema }) => [name, schema]));
  }

  /** Checks a test against its schema, and reads the files that it names. */
  shape(raw: unknown, origin: Origin, hasRawScalars: boolean): Shaped {
    const { value, findings: malformed } = conform(raw, this.#format, hasRawScalars);
    for (const finding of malformed) this.problems.add(origin, finding);
    if (!isObject(value)) return { origin, malformed };
    const written = value as WrittenTest;
    try {
      return { written, test: this.#withFiles(expandTest(written, this.registry, origin), origin), origin, malformed };
    } catch (error) {
      if (malformed.length === 0) throw error;
      return { written, origin, malformed };
    }
  }

  /** Checks what a schema cannot say. */
  applyRules({ test, origin, malformed }: Shaped, rules: TestRules): void {
    try {
      if (test) rules.check(test);
    } catch (error) {
      // The rules assume a well-formed test. On a malformed one, keep what they found before throwing.
      if (malformed.length === 0) throw error;
    }
    if (rules.findings.all.length + rules.schemas.length === 0) return;
    for (const broken of rules.findings.all.splice(0))
      if (!malformed.some((known) => explains(known, broken))) this.problems.add(origin, broken);
    if (test) this.#shared.link(test, origin, rules.schemas);
    for (const found of rules.schemas.splice(0))
      if (isObject(found.schema) && !isPlainlyValid(found.schema)) this.#schemas.push({ ...found, origin });
  }

  /** Compiling needs a library, which is loaded only now. */
  async checkSchemas(): Promise<void> {
    if (this.#schemas.length === 0) return;
    const { compileSchema } = await import('./user-schemas.ts');
    for (const { origin, segments, schema } of this.#schemas) {
      try {
        compileSchema(schema);
      } catch (error) {
        const cause = (error as Error).message.replace(/^schema is invalid: /, '');
        this.problems.add(origin, { segments, message: `the JSON Schema is invalid: ${cause}` });
      }
    }
  }

  /** The file that a field names. Undefined once a problem with it has been reported. */
  fileAt(name: string, origin: Origin, segments: PathSegments): InputFile | undefined {
    try {
      return this.inputs.get(name, originAt(origin, segments).source?.file);
    } catch (error) {
      this.problems.add(origin, { segments, message: firstProblem(error) });
      return undefined;
    }
  }

  /** The same test with each file under its name in the manifest, and a hash of the files' content. */
  #withFiles(test: Test, origin: Origin): Test {
    let files: Map<string, InputFile> | undefined;
    let [named, hashed] = [test.written, test.written];
    for (const { definition, spec, path } of test.steps) {
      for (const { at, name } of definition.files?.(spec) ?? []) {
        const segments = [...path, 'spec', ...at];
        const file = this.fileAt(name, origin, segments);
        if (!file) continue;
        files = (files ?? new Map()).set(file.name, file);
        named = withValueAt(named, segments, file.name);
        // Its folder depends on which manifest file comes first, and no target sees it.
        hashed = withValueAt(hashed, segments, `${posix.basename(file.name)} ${file.sha256}`);
      }
    }
    return files ? { ...expandTest(named, this.registry, origin), files, hash: specHash(hashed) } : test;
  }
}

/** Whether a broken rule probably just results from a malformed value, or from a mistyped key beside it. */
function explains(malformed: Finding, broken: Finding): boolean {
  const within = (outer: PathSegments) => outer.every((key, index) => broken.segments[index] === key);
  if (!malformed.atKey)
    return (
      within(malformed.segments) ||
      (malformed.segments.at(-1) === 'op' &&
        broken.segments.at(-1) !== 'path' &&
        within(malformed.segments.slice(0, -1)))
    );
  return (
    broken.code === 'missing-field' &&
    within(malformed.segments.slice(0, -1)) &&
    broken.segments.length <= malformed.segments.length + 1
  );
}
