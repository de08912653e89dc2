import { limits } from '../runner/values/limits.ts';
import { equal, isObject, setField } from '../runner/values/values.ts';
import { browserStep, file, shape as root, step, test } from './compiled/manifest.js';
import { conform, type Format } from './conform.ts';
import { isPlainlyValid } from './plain-schemas.ts';
import { type Finding, InvalidInput, type Problem, pathText } from './problems.ts';
import type { Parsed, Source } from './source/source.ts';
import { didYouMean } from './suggest.ts';
import { TestRules } from './test-rules.ts';
import type { Manifest, ManifestFile, PathSegments, Test } from './types.ts';

const formatOf = (name: string, validate: Format['validate']): Format => ({
  validate,
  shape: { $ref: `#/definitions/${name}` },
  root,
});
export const stepFormat = formatOf('step', step);
export const browserStepFormat = formatOf('browserStep', browserStep);
const testFormat = formatOf('test', test);
const fileFormat: Format = { validate: file, shape: root, root };

/** One file's data; without a source when a program built it. */
export interface ManifestPart extends Parsed {
  source?: Source;
}

/** Joins the parts into one manifest, or throws `InvalidInput` with the given problems and every one that it finds. */
export async function assembleManifest(parts: ManifestPart[], problems: Problem[] = []): Promise<Manifest> {
  const files = parts.map((part) => new CheckedFile(part));
  const manifest: Manifest = { project: files.find((file) => file.data.project)?.data.project ?? '', tests: [] };
  for (const file of files) file.addHeadTo(manifest);
  refuseTooMany(
    files.reduce((sum, file) => sum + file.tests.length, 0),
    parts[0]?.source?.file,
  );
  const homes = new Map<string, { file: CheckedFile; index: number }>();
  for (const file of files) await file.addTestsTo(manifest, homes);
  const all = [...problems, ...files.flatMap((file) => file.problems())];
  if (all.length > 0) throw new InvalidInput(all);
  manifest.files = parts.flatMap((part) => part.source?.file ?? []);
  manifest.locate = (test, segments = []) => {
    const home = homes.get(test.key);
    return home?.file.source?.locate(['tests', home.index, ...segments]);
  };
  return manifest;
}

export function refuseTooMany(count: number, file?: string): void {
  if (count > limits.tests)
    throw new InvalidInput([{ file, message: `${count} tests are past the limit of ${limits.tests} tests` }]);
}

class CheckedFile {
  readonly source?: Source;
  readonly data: Partial<ManifestFile>;
  readonly tests: unknown[];
  readonly #hasRawScalars: boolean;
  readonly #findings: Finding[];

  constructor({ value, hasRawScalars, source }: ManifestPart) {
    this.source = source;
    this.#hasRawScalars = hasRawScalars;
    this.tests = isObject(value) && Array.isArray(value.tests) ? value.tests : [];
    const head = conform(
      this.tests.length > 0 ? { ...(value as object), tests: [] } : value,
      fileFormat,
      hasRawScalars,
    );
    this.data = isObject(head.value) ? head.value : {};
    this.#findings = head.findings.map((found) => ({
      ...found,
      message: found.message.replace(/^this entry/, 'a manifest'),
    }));
  }

  addHeadTo(manifest: Manifest): void {
    const { project, requirements, ignoredPaths } = this.data;
    if (project && project !== manifest.project) {
      this.#report(
        ['project'],
        `this file is of the project "${project}", but an earlier one is of "${manifest.project}"`,
      );
    }
    if (Array.isArray(ignoredPaths)) manifest.ignoredPaths = [...(manifest.ignoredPaths ?? []), ...ignoredPaths];
    if (!isObject(requirements)) return;
    manifest.requirements ??= {};
    for (const [id, requirement] of Object.entries(requirements)) {
      if (Object.hasOwn(manifest.requirements, id) && !equal(manifest.requirements[id], requirement)) {
        this.#report(['requirements', id], `the requirement "${id}" is described differently in another file`);
      }
      setField(manifest.requirements, id, requirement);
    }
  }

  async addTestsTo(manifest: Manifest, homes: Map<string, { file: CheckedFile; index: number }>): Promise<void> {
    for (let index = 0; index < this.tests.length; index++) {
      const { value, findings } = conform(this.tests[index], testFormat, this.#hasRawScalars);
      const report = (segments: PathSegments, message: string, atKey?: boolean) =>
        this.#report(['tests', index, ...segments], message, atKey);
      for (const { segments, message, atKey } of findings)
        report(segments, message.replace(/^this entry/, 'a test'), atKey);
      if (!isObject(value)) continue;
      const test = value as Test;
      manifest.tests.push(test);

      const twin = homes.get(test.key);
      if (twin) {
        const first = twin.file.source?.locate(['tests', twin.index]);
        report(
          ['key'],
          `duplicate key: "${test.key}" is already used${first ? ` at ${first.file}:${first.line}` : ''}`,
        );
      } else if (typeof test.key === 'string') homes.set(test.key, { file: this, index });
      const { requirements } = manifest;
      if (requirements && typeof test.requirement === 'string' && !Object.hasOwn(requirements, test.requirement)) {
        const hint = didYouMean(test.requirement, Object.keys(requirements));
        report(['requirement'], `the requirement "${test.requirement}" is not listed under "requirements"${hint}`);
      }

      const rules = new TestRules();
      try {
        rules.check(test);
      } catch (error) {
        // The rules take a well-formed test for granted. On another they find what they can, so that one pass shows most.
        if (findings.length === 0) throw error;
      }
      if (!rules.schemas.every(({ schema }) => isPlainlyValid(schema))) await checkSchemas(rules);
      for (const found of rules.findings) {
        if (!findings.some((known) => explains(known, found))) report(found.segments, found.message, found.atKey);
      }
    }
  }

  problems(): Problem[] {
    return this.#findings
      .map(
        (found): Problem => this.source?.problem(found) ?? { path: pathText(found.segments), message: found.message },
      )
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0));
  }

  #report(segments: PathSegments, message: string, atKey?: boolean): void {
    this.#findings.push({ segments, message, atKey });
  }
}

/** Whether a broken rule is likely to be just the echo of a malformed value, or of a mistyped key beside it. */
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
    /needs|needed/.test(broken.message) &&
    within(malformed.segments.slice(0, -1)) &&
    broken.segments.length <= malformed.segments.length + 1
  );
}

async function checkSchemas({ schemas, findings }: TestRules): Promise<void> {
  const { compileSchema } = await import('./user-schemas.ts');
  for (const { segments, schema } of schemas) {
    if (!isObject(schema)) continue;
    try {
      compileSchema(schema);
    } catch (error) {
      findings.push({
        segments,
        message: `the JSON Schema is invalid: ${(error as Error).message.replace(/^schema is invalid: /, '')}`,
      });
    }
  }
}
