/** Makes one manifest of its files: expands what is written, and checks what comes of it. */
import { dirname } from 'node:path';
import type { Registry } from '../kinds/definition.ts';
import { limits } from '../runner/values/limits.ts';
import { type Fields, isObject } from '../runner/values/values.ts';
import { Cases } from './expand/cases.ts';
import { Forecast } from './expand/forecast.ts';
import { flow } from './expand/plain-test.ts';
import { StepExpander } from './expand/routines.ts';
import { PastLimit } from './expand/size.ts';
import { checkUnusedRoutine } from './expand/unused-routines.ts';
import { coverFixtures, settleFixtures } from './fixtures.ts';
import type { WrittenFixture, WrittenRoutine } from './formats/manifest.ts';
import { type FileReader, InputFiles } from './input-files.ts';
import { CheckedFile, type ManifestPart, type Shared } from './manifest-file.ts';
import { lineOf, type Origin, originAt, ProblemList } from './origin.ts';
import { InvalidInput, type Problem } from './problems.ts';
import { didYouMean } from './suggest.ts';
import { type Shaped, TestChecker } from './test-checker.ts';
import { TestRules } from './test-rules.ts';
import { capturesOf } from './tests.ts';
import type { Fixture, Manifest } from './types.ts';

export type { ManifestPart };

export interface AssemblyOptions {
  /** Already found in the files. */
  problems?: Problem[];
  /** By default, the files that the manifest names are read from the disk. */
  readFile?: FileReader;
  /** Where the paths of a part without a source start. */
  folder?: string;
  /** The routines come from a valid manifest, without the tests that give them their values. */
  isExcerpt?: boolean;
}

/** Checks the parts, and expands them into one manifest. Throws `InvalidInput` with the given problems and all that it finds. */
export async function assembleManifest(
  parts: ManifestPart[],
  registry: Registry,
  { problems = [], readFile, isExcerpt = false, folder = dirname(parts[0]?.source?.file ?? '.') }: AssemblyOptions = {},
): Promise<Manifest> {
  const assembly = new Assembly(parts, registry, new InputFiles(folder, readFile));
  const all = [...problems, ...(await assembly.finish(isExcerpt))];
  if (all.length > 0) throw new InvalidInput(all);
  return assembly.manifest;
}

const tooMany = (count: number) => `${count} tests are past the limit of ${limits.tests} tests`;

export function refuseTooMany(count: number, file?: string): void {
  if (count > limits.tests) throw new InvalidInput([{ file, message: tooMany(count) }]);
}

/** The fields of a fixture that mean the same as in a flow's spec. */
const flowFields = ['requires', 'timeoutMs', 'uses'];

class Assembly {
  readonly manifest: Manifest;
  readonly #files: CheckedFile[];
  readonly #problems: ProblemList;
  readonly #expander: StepExpander;
  readonly #cases: Cases;
  readonly #checker: TestChecker;
  readonly #origins = new Map<string, Origin>();
  /** Routines and cases bring their scalars into the tests of other files. */
  readonly #sharesRawScalars: boolean;
  #testCount: number;
  /** What is being expanded, where a limit that it passes is reported. */
  #current?: Origin;

  constructor(parts: ManifestPart[], registry: Registry, inputs: InputFiles) {
    this.#problems = new ProblemList(parts.map(({ source }) => source));
    this.#files = parts.map((part) => new CheckedFile(part, registry, this.#problems));
    this.manifest = {
      project: this.#files.find(({ data }) => data.project)?.data.project ?? '',
      ...{ tests: [], routines: new Map(), fixtures: new Map(), schemas: new Map(), inputs: inputs.byName },
      ...{ registry, files: parts.flatMap((part) => part.source?.file ?? []) },
    };
    this.#testCount = this.#files.reduce((sum, file) => sum + file.tests.length, 0);
    refuseTooMany(this.#testCount, parts[0]?.source?.file);
    this.#expander = new StepExpander(this.manifest.routines, registry, this.#problems);
    this.#cases = new Cases(this.#expander, inputs);
    this.#checker = new TestChecker(registry, inputs, this.#problems);
    this.#sharesRawScalars = this.#files.some((file) => file.hasRawScalars && file.data.routines);
  }

  async finish(isExcerpt: boolean): Promise<Problem[]> {
    const { manifest } = this;
    const routines = new Map<string, Shared<WrittenRoutine>>();
    const fixtures = new Map<string, Shared<WrittenFixture>>();
    const schemas = new Map<string, Shared<Fields>>();
    for (const file of this.#files) {
      file.addHeadTo(manifest);
      file.share('routines', routines);
      file.share('fixtures', fixtures);
      file.share('schemas', schemas);
    }
    manifest.schemas = this.#checker.shareSchemas(schemas);
    for (const [name, { written, checked, origin, file, isSound }] of routines)
      if (!isSound) this.#expander.malformed.add(name);
      else
        manifest.routines.set(name, {
          params: checked.params ?? [],
          steps: written.steps as unknown[],
          origin,
          defaults: file.defaults,
        });
    try {
      if (manifest.routines.size > 0) this.#forecast();
      this.#addFixtures(fixtures);
      for (const file of this.#files) await this.#addTests(file);
      for (const [name, { origin }] of manifest.routines) {
        this.#current = origin;
        if (!isExcerpt && !this.#expander.used.has(name)) checkUnusedRoutine(name, this.#expander, this.#checker);
      }
    } catch (error) {
      if (!(error instanceof PastLimit && this.#current)) throw error;
      this.#problems.add(this.#current, { segments: [], message: error.message, atKey: true });
    }
    await this.#checker.checkSchemas();
    const problems = [...this.#problems.all, ...this.#cases.problems];
    if (problems.length === 0 && manifest.project === '' && this.#files.length > 0)
      return [
        { file: manifest.files?.[0], message: 'no file of this manifest names its "project", and none has "tests"' },
      ];
    return problems;
  }

  /** Throws `PastLimit` at the first test that cannot fit. */
  #forecast(): void {
    const forecast = new Forecast(this.manifest.routines);
    let size = 0;
    for (const { tests, origin } of this.#files)
      for (const [index, test] of tests.entries()) {
        this.#current = originAt(origin, ['tests', index]);
        size += forecast.ofTest(test);
        this.#expander.growth.expect(size);
      }
  }

  /** A fixture's steps, and its clean-up, are each checked as a flow. */
  #addFixtures(written: Map<string, Shared<WrittenFixture>>): void {
    const { fixtures } = this.manifest;
    const shaped = new Map<Fixture, Shaped[]>();
    for (const [name, shared] of written) {
      this.#current = shared.origin;
      const setUp = shared.isSound ? this.#partOf(name, shared, 'steps') : undefined;
      const cleanUp =
        shared.isSound && shared.checked.cleanup?.length ? this.#partOf(name, shared, 'cleanup') : undefined;
      const test = setUp?.test;
      const fixture = {
        name,
        setUp: test,
        cleanUp: cleanUp?.test,
        captures: test && capturesOf(test),
        sent: new Set(),
        sharesCookies: shared.isSound ? shared.checked.sharesCookies : undefined,
        skipIfEmpty: shared.isSound ? shared.checked.skipIfEmpty : undefined,
      } as Fixture;
      fixtures.set(name, fixture);
      if (setUp && test) shaped.set(fixture, cleanUp ? [setUp, cleanUp] : [setUp]);
    }
    for (const parts of shaped.values()) {
      const rules = new TestRules(fixtures);
      for (const part of parts) this.#checker.applyRules(part, rules);
    }
    settleFixtures(shaped.keys(), this.#problems);
  }

  #partOf(name: string, { written, checked, origin, file }: Shared<WrittenFixture>, field: 'steps' | 'cleanup') {
    const expander = this.#expander;
    const failures = expander.failures;
    const steps = expander.steps(written[field] as unknown[], originAt(origin, [field]), 'flow', file.defaults);
    if (failures < expander.failures) return undefined;
    const own = Object.fromEntries(Object.entries(checked).filter(([key]) => flowFields.includes(key)));
    const spec = field === 'steps' ? (file.defaults?.requiring(own) ?? own) : {};
    const value = {
      key: name,
      requirement: name,
      name,
      kind: flow.name,
      spec: { ...spec, steps: steps.map((step) => step.value) },
    };
    const shaped = this.#checker.shape(value, { ...origin, steps: steps.map((step) => step.origin) }, true);
    // No test's key has a space.
    if (shaped.test) shaped.test.key = `${field === 'steps' ? 'fixture' : 'clean-up'} ${name}`;
    return shaped;
  }

  async #addTests(file: CheckedFile): Promise<void> {
    const hasRawScalars = file.hasRawScalars || this.#sharesRawScalars;
    for (let index = 0; index < file.tests.length; index++) {
      const written = file.tests[index];
      const origin = { source: file.origin.source, path: ['tests', index] };
      this.#current = origin;
      if (!isObject(written) || written.cases === undefined) {
        this.#addTest(written, origin, file, hasRawScalars);
        continue;
      }
      const table = await this.#cases.tableOf(written.cases, origin);
      if (!table) continue;
      this.#testCount += table.rows.length - 1;
      if (this.#testCount > limits.tests) throw new PastLimit(`with these cases, ${tooMany(this.#testCount)}`);
      for (const [test, place] of this.#cases.testsOf(written, table, origin))
        this.#addTest(test, place, file, hasRawScalars || table.hasRawScalars === true);
    }
  }

  #addTest(typed: unknown, place: Origin, { defaults }: CheckedFile, hasRawScalars: boolean): void {
    const { tests, fixtures } = this.manifest;
    const failures = this.#expander.failures;
    const { value, origin } = isObject(typed)
      ? this.#expander.test(typed, place, defaults)
      : { value: typed, origin: place };
    if (failures < this.#expander.failures) return;
    const shaped = this.#checker.shape(value, origin, hasRawScalars);
    if (shaped.written) this.#checkLabels(shaped.written, origin);
    this.#checker.applyRules(shaped, new TestRules(fixtures));
    const { test } = shaped;
    if (!test) return;
    if ((value !== typed || test.files) && !place.row) test.typed = typed as Fields;
    coverFixtures(test);
    tests.push(test);
  }

  #checkLabels({ key, requirement }: Fields, origin: Origin): void {
    const { requirements } = this.manifest;
    const twin = this.#origins.get(key as string);
    if (twin) {
      const isOfOneTest = twin.source === origin.source && twin.path[1] === origin.path[1];
      const advice = isOfOneTest ? '; put a ${case.NAME} that tells the cases apart in the key' : '';
      const message = `duplicate key: "${key}" is already used${twin.source ? ` at ${lineOf(twin.row ?? twin)}` : ''}${advice}`;
      this.#problems.add(origin, { segments: ['key'], message, code: 'duplicate-key' });
    } else if (typeof key === 'string') this.#origins.set(key, origin);
    if (requirements && typeof requirement === 'string' && !Object.hasOwn(requirements, requirement)) {
      const hint = didYouMean(requirement, Object.keys(requirements));
      const message = `the requirement "${requirement}" is not listed under "requirements"${hint}`;
      this.#problems.add(origin, { segments: ['requirement'], message });
    }
  }
}
