/** A test with `cases` becomes one test for each row. */
import { relative } from 'node:path';
import { type Fields, isObject } from '../../runner/values/values.ts';
import { conform, formatOf } from '../conform.ts';
import type { InputFile, InputFiles } from '../input-files.ts';
import { type Origin, originAt } from '../origin.ts';
import { firstProblem, InvalidInput, type Problem, problemsOf } from '../problems.ts';
import { maskLine } from '../source/mask-line.ts';
import { RawScalar } from '../source/raw-scalar.ts';
import { Source, textOf } from '../source/source.ts';
import { Parameters } from './parameters.ts';
import { beforeBinding, type StepExpander } from './routines.ts';
import { sizeOf } from './size.ts';

export interface Table {
  rows: unknown[];
  origin: Origin;
  hasRawScalars?: boolean;
}

export class Cases {
  /** The syntax errors of files of cases. */
  readonly problems: Problem[] = [];
  readonly #parsed = new Map<InputFile, Table | undefined>();

  constructor(
    readonly expander: StepExpander,
    readonly inputs: InputFiles,
  ) {}

  /** The rows of a test's `cases`. Undefined once a problem with them has been reported. */
  async tableOf(cases: unknown, test: Origin): Promise<Table | undefined> {
    const { expander } = this;
    const origin = originAt(test, ['cases']);
    const { value, findings } = conform(cases, formatOf('cases', expander.registry));
    for (const found of findings) expander.fail(origin, found.segments, found.message, found);
    if (findings.length > 0) return undefined;
    if (Array.isArray(cases)) return { rows: cases, origin };
    try {
      const file = this.inputs.get((value as { file: string }).file, test.source?.file);
      if (!this.#parsed.has(file)) this.#parsed.set(file, await this.#parse(file));
      return this.#parsed.get(file);
    } catch (error) {
      expander.fail(origin, ['file'], firstProblem(error));
      return undefined;
    }
  }

  async #parse({ path, bytes }: InputFile): Promise<Table | undefined> {
    const file = relative('.', path);
    try {
      const text = textOf(bytes, file);
      // Until it proves to be a table it may be an environment, so its lines are masked in messages.
      const source = new Source(file, text, maskLine);
      const { value: rows, hasRawScalars } = await source.parse();
      if (Array.isArray(rows) && rows.length > 0)
        return { rows, hasRawScalars, origin: { source: new Source(file, text), path: [] } };
      const message = 'a file of cases is a list, in YAML or JSON, with at least one row';
      throw new InvalidInput([source.problem({ segments: [], message })]);
    } catch (error) {
      this.problems.push(...problemsOf(error));
      return undefined;
    }
  }

  /** Each row's test, with the row in its origin. Throws `PastLimit`. */
  *testsOf(
    { cases: _, ...written }: Fields,
    { rows, origin: table }: Table,
    test: Origin,
  ): Generator<[Fields, Origin]> {
    const { expander } = this;
    const { growth } = expander;
    const template = beforeBinding(written);
    for (const [index, row] of rows.entries()) {
      const origin = { ...test, row: originAt(table, [index]) };
      if (!isObject(row) || row instanceof RawScalar) {
        expander.fail(origin.row, [], 'a case must be a map of names and values');
        continue;
      }
      const [before, failures] = [growth.size, expander.failures];
      growth.add(sizeOf(template));
      const bound = new Parameters('case', row, growth, (path, message) => expander.fail(origin, path, message)).bind(
        template,
      );
      if (failures === expander.failures) yield [bound as Fields, origin];
      // The rows of a table are alike, so the first shows whether it can fit.
      if (index === 0) growth.expect((growth.size - before - sizeOf(row)) * (rows.length - 1));
    }
  }
}
