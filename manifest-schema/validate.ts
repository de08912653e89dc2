import type { Registry } from '../kinds/definition.ts';
import { limits } from '../runner/values/limits.ts';
import { equal, isObject, setField } from '../runner/values/values.ts';
import { conform, type Format } from './conform.ts';
import { expandTest } from './expand.ts';
import { isPlainlyValid } from './plain-schemas.ts';
import { type Finding, Findings, InvalidInput, type Problem, problemOf } from './problems.ts';
import type { Parsed, Source } from './source/source.ts';
import { didYouMean } from './suggest.ts';
import { TestRules } from './test-rules.ts';
import type { Manifest, ManifestFile, Origin, PathSegments, WrittenTest } from './types.ts';

export function formatOf(
  part: 'manifest' | 'test' | 'step',
  { validators, schemas: { manifest: root } }: Registry,
): Format {
  const shape = part === 'manifest' ? root : { $ref: `#/definitions/${part}` };
  return { validate: validators[part], shape, root, name: `a ${part}` };
}

/** One file's data; without a source when a program built it. */
export interface ManifestPart extends Parsed {
  source?: Source;
}

/** Checks the parts, and expands them into one manifest. Throws `InvalidInput` with the given problems and all that it finds. */
export async function assembleManifest(
  parts: ManifestPart[],
  registry: Registry,
  problems: Problem[] = [],
): Promise<Manifest> {
  const files = parts.map((part) => new CheckedFile(part, registry));
  const project = files.find((file) => file.data.project)?.data.project ?? '';
  const manifest: Manifest = { project, tests: [], registry, files: parts.flatMap((part) => part.source?.file ?? []) };
  for (const file of files) file.addHeadTo(manifest);
  refuseTooMany(
    files.reduce((sum, file) => sum + file.tests.length, 0),
    parts[0]?.source?.file,
  );
  const origins = new Map<string, Origin | undefined>();
  for (const file of files) await file.addTestsTo(manifest, origins);
  const all = [...problems, ...files.flatMap((file) => file.problems())];
  if (all.length > 0) throw new InvalidInput(all);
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
  readonly #findings: Findings;

  constructor({ value, hasRawScalars, source }: ManifestPart, registry: Registry) {
    this.source = source;
    this.#hasRawScalars = hasRawScalars;
    this.tests = isObject(value) && Array.isArray(value.tests) ? value.tests : [];
    const head = conform(
      this.tests.length > 0 ? { ...(value as object), tests: [] } : value,
      formatOf('manifest', registry),
      hasRawScalars,
    );
    this.data = isObject(head.value) ? head.value : {};
    this.#findings = new Findings([...head.findings]);
  }

  addHeadTo(manifest: Manifest): void {
    const { project, requirements, ignoredPaths } = this.data;
    if (project && project !== manifest.project) {
      this.#findings.report(
        ['project'],
        `this file is of the project "${project}", but an earlier one is of "${manifest.project}"`,
      );
    }
    if (Array.isArray(ignoredPaths)) manifest.ignoredPaths = [...(manifest.ignoredPaths ?? []), ...ignoredPaths];
    if (!isObject(requirements)) return;
    manifest.requirements ??= {};
    for (const [id, requirement] of Object.entries(requirements)) {
      if (Object.hasOwn(manifest.requirements, id) && !equal(manifest.requirements[id], requirement)) {
        this.#findings.report(['requirements', id], `the requirement "${id}" is described differently in another file`);
      }
      setField(manifest.requirements, id, requirement);
    }
  }

  async addTestsTo(manifest: Manifest, origins: Map<string, Origin | undefined>): Promise<void> {
    const { registry, requirements } = manifest;
    const format = formatOf('test', registry);
    for (let index = 0; index < this.tests.length; index++) {
      const { value, findings: malformed } = conform(this.tests[index], format, this.#hasRawScalars);
      const findings = this.#findings.at('tests', index);
      const add = ({ segments, message, ...details }: Finding) => findings.report(segments, message, details);
      malformed.forEach(add);
      if (!isObject(value)) continue;
      const written = value as WrittenTest;
      const { key, requirement } = written;
      const origin = this.source && { source: this.source, path: ['tests', index] };

      if (origins.has(key)) {
        const twin = origins.get(key);
        const first = twin?.source.locate(twin.path);
        const message = `duplicate key: "${key}" is already used${first ? ` at ${first.file}:${first.line}` : ''}`;
        findings.report(['key'], message, { code: 'duplicate-key' });
      } else if (typeof key === 'string') origins.set(key, origin);
      if (requirements && typeof requirement === 'string' && !Object.hasOwn(requirements, requirement)) {
        const hint = didYouMean(requirement, Object.keys(requirements));
        findings.report(['requirement'], `the requirement "${requirement}" is not listed under "requirements"${hint}`);
      }

      const rules = new TestRules();
      try {
        const test = expandTest(written, registry, origin);
        manifest.tests.push(test);
        rules.check(test);
      } catch (error) {
        // Expanding and the rules assume a well-formed test. On a malformed one, keep what they found before throwing.
        if (malformed.length === 0) throw error;
      }
      if (!rules.schemas.every(({ schema }) => isPlainlyValid(schema))) await checkSchemas(rules);
      for (const broken of rules.findings.all) if (!malformed.some((known) => explains(known, broken))) add(broken);
    }
  }

  problems(): Problem[] {
    return this.#findings.all
      .map((found) => this.source?.problem(found) ?? problemOf(found))
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0));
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

async function checkSchemas({ schemas, findings }: TestRules): Promise<void> {
  const { compileSchema } = await import('./user-schemas.ts');
  for (const { segments, schema } of schemas) {
    if (!isObject(schema)) continue;
    try {
      compileSchema(schema);
    } catch (error) {
      const cause = (error as Error).message.replace(/^schema is invalid: /, '');
      findings.report(segments, `the JSON Schema is invalid: ${cause}`);
    }
  }
}
