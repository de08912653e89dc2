/** A file's `defaults`, applied to what is written in it. The input has not been validated yet. */
import type { KindDefinition, Registry } from '../../kinds/definition.ts';
import { longestTimer } from '../../runner/process/cancellation.ts';
import { type Fields, fieldsOf, listOf } from '../../runner/values/values.ts';
import type { Defaults } from '../formats/manifest.ts';

const joined = (first: string[] | undefined, own: unknown) =>
  first && (own === undefined || Array.isArray(own)) ? [...new Set([...first, ...(own ?? [])])] : own;

const withField = (fields: Fields, name: string, value: unknown) =>
  value === fields[name] ? fields : { ...fields, [name]: value };

const isOverHttp = (kind?: KindDefinition) => kind?.targetTypes.includes('http') ?? false;

/** The time for which a spec polls and its steps poll or wait, which a default timeout must leave them. */
const waitingOf = (spec: Fields): number =>
  listOf(spec.steps).reduce(
    (sum, step) => sum + waitingOf(fieldsOf(step.spec)) + (Number(fieldsOf(step.spec).delayMs) || 0),
    Number(fieldsOf(spec.poll).forMs) || 0,
  );

export class FileDefaults {
  /** A target has one type. If HTTP or browser steps take the default, an SQL step goes on to its own `database`. */
  readonly #isTargetForHttp: boolean;

  /** `written` are the file's tests, and the steps of its routines and fixtures. */
  constructor(
    readonly values: Defaults,
    written: Fields[],
    readonly kinds: Registry['kinds'],
  ) {
    const takesIt = ({ kind, spec }: Fields): boolean =>
      (fieldsOf(spec).target === undefined && isOverHttp(kinds.get(String(kind)))) ||
      listOf(fieldsOf(spec).steps).some(takesIt);
    this.#isTargetForHttp = values.target !== undefined && written.some(takesIt);
  }

  forTest(test: Fields): Fields {
    const { requirement, tags } = this.values;
    return withField(withField(test, 'requirement', test.requirement ?? requirement), 'tags', joined(tags, test.tags));
  }

  requiring(spec: Fields): Fields {
    return withField(spec, 'requires', joined(this.values.requires, spec.requires));
  }

  targetFor(kind?: KindDefinition): string | undefined {
    const keepsOwn = kind?.defaultTarget !== undefined && this.#isTargetForHttp && !isOverHttp(kind);
    return kind && !keepsOwn ? this.values.target : undefined;
  }

  /** `kind` is undefined for a flow. */
  forSpec(spec: Fields, kind?: KindDefinition): Fields {
    const { target: _, timeoutMs, requirement, tags, requires, ...ofKinds } = this.values;
    const limit = timeoutMs && Math.min(timeoutMs + waitingOf(spec), longestTimer);
    const wanted = [
      ['target', this.targetFor(kind)],
      ['timeoutMs', limit],
      ...Object.entries(ofKinds).filter(([name]) => kind?.spec.properties?.[name]),
    ] as [string, unknown][];
    return wanted.reduce((filled, [name, value]) => (name in filled ? filled : withField(filled, name, value)), spec);
  }
}
