import type { Registry } from '../kinds/definition.ts';
import { equal, type Fields, fieldsOf, isObject, listOf, setField } from '../runner/values/values.ts';
import { conform, formatOf } from './conform.ts';
import { FileDefaults } from './expand/defaults.ts';
import { lineOf, type Origin, originAt, type ProblemList } from './origin.ts';
import type { Finding } from './problems.ts';
import type { Parsed, Source } from './source/source.ts';
import type { Manifest, ManifestFile, PathSegments } from './types.ts';

/** One file's data; without a source when a program built it. */
export interface ManifestPart extends Parsed {
  source?: Source;
}

/** A routine, a fixture or a schema. `written` still has the spelling of its numbers, and `checked` has its other fields' types. */
export interface Shared<Checked> {
  written: Fields;
  checked: Checked;
  origin: Origin;
  file: CheckedFile;
  /** One that is malformed is still known by its name, so that only its own problem is reported. */
  isSound: boolean;
}

/** A file whose top level has been checked. Its tests and steps are checked once they have been expanded. */
export class CheckedFile {
  readonly origin: Origin;
  readonly data: Partial<ManifestFile>;
  readonly tests: unknown[];
  readonly defaults?: FileDefaults;
  readonly hasRawScalars: boolean;
  readonly #written: Fields;
  readonly #malformed: Finding[];

  constructor(
    { value, hasRawScalars, source }: ManifestPart,
    registry: Registry,
    readonly problems: ProblemList,
  ) {
    this.origin = { source, path: [] };
    this.hasRawScalars = hasRawScalars;
    this.#written = fieldsOf(value);
    const { tests, routines, fixtures } = this.#written;
    this.tests = Array.isArray(tests) ? tests : [];
    const withoutTests = this.tests.length > 0 ? { ...this.#written, tests: [] } : value;
    const head = conform(withoutTests, formatOf('manifest', registry), hasRawScalars);
    this.data = fieldsOf(head.value);
    this.#malformed = head.findings;
    for (const finding of head.findings) problems.add(this.origin, finding);
    if (!this.data.defaults || !this.#isSound('defaults')) return;
    const shared = listOf([routines, fixtures].flatMap((map) => Object.values(fieldsOf(map))));
    const steps = shared.flatMap(({ steps, cleanup }) => [...listOf(steps), ...listOf(cleanup)]);
    this.defaults = new FileDefaults(this.data.defaults, [...listOf(tests), ...steps], registry.kinds);
  }

  addHeadTo(manifest: Manifest): void {
    const { project, requirements, ignoredPaths } = this.data;
    if (project && project !== manifest.project)
      this.#report(
        ['project'],
        `this file is of the project "${project}", but an earlier one is of "${manifest.project}"`,
      );
    if (Array.isArray(ignoredPaths)) manifest.ignoredPaths = [...(manifest.ignoredPaths ?? []), ...ignoredPaths];
    if (!isObject(requirements)) return;
    manifest.requirements ??= {};
    for (const [id, requirement] of Object.entries(requirements)) {
      if (Object.hasOwn(manifest.requirements, id) && !equal(manifest.requirements[id], requirement))
        this.#report(['requirements', id], `the requirement "${id}" is described differently in another file`);
      setField(manifest.requirements, id, requirement);
    }
  }

  /** Adds its routines, fixtures or schemas to those of the other files. */
  share<Section extends 'routines' | 'fixtures' | 'schemas'>(
    section: Section,
    all: Map<string, Shared<NonNullable<ManifestFile[Section]>[string]>>,
  ): void {
    for (const [name, written] of Object.entries(fieldsOf(this.#written[section]))) {
      const origin = originAt(this.origin, [section, name]);
      const twin = all.get(name);
      const message = twin && `the ${section.slice(0, -1)} "${name}" is already defined at ${lineOf(twin.origin)}`;
      if (message) this.problems.add(origin, { segments: [], message, atKey: true, code: 'duplicate-key' });
      else {
        const [checked, isSound] = [this.data[section]?.[name] as never, this.#isSound(section, name)];
        all.set(name, { written: written as Fields, checked, origin, file: this, isSound });
      }
    }
  }

  #isSound(...path: PathSegments): boolean {
    return !this.#malformed.some(({ segments }) => path.every((key, index) => segments[index] === key));
  }

  #report(segments: PathSegments, message: string): void {
    this.problems.add(this.origin, { segments, message });
  }
}
