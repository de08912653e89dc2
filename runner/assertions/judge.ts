import { fillLiterals } from '../../manifest-schema/fill.ts';
import { type Derivation, filters, readFiltered } from '../../manifest-schema/filters/filters.ts';
import { type Answer, operators } from '../../manifest-schema/operators.ts';
import { type Path, parsePath } from '../../manifest-schema/path.ts';
import type { Schemas } from '../../manifest-schema/shared-schemas.ts';
import type { Assertion } from '../../manifest-schema/types.ts';
import { andThen } from '../values/and-then.ts';

/** An assertion's outcome, with real values. It is put into words only after they have been redacted. */
export interface Judgement {
  assertion: Assertion;
  passed: boolean;
  /** Undefined when absent. */
  actual: unknown;
  /** Why it does not hold, where expected and actual do not say it all. */
  reason?: string;
  /** With `each`, the first item that fails. */
  item?: number;
  /** What filters made `actual` of. */
  derivation?: Derivation;
}

/** Judges every assertion. Most are answered at once; patterns and schemas may take a turn of the event loop. */
export function judge(
  assertions: Assertion[],
  subject: Record<string, unknown>,
  absences?: Record<string, string>,
  schemas?: Schemas,
): Judgement[] | Promise<Judgement[]> {
  return all(assertions.map((assertion) => judgeOne(assertion, subject, absences, schemas)));
}

const all = <T>(values: (T | Promise<T>)[]) =>
  values.some((value) => value instanceof Promise) ? Promise.all(values) : (values as T[]);

/** `set-cookie` is the only header that is a list. Search it as text, like the others. */
const isCookieList = ({ plain, filters }: Path, actual: unknown): actual is string[] =>
  !filters && plain[0] === 'headers' && plain[1] === 'set-cookie' && Array.isArray(actual);

/** `css(".alert") notContains Error` reads as a search in the matches, though a list contains only whole items. */
const isPartOfMatch = (path: Path, actual: unknown, value: unknown) =>
  filters.get(path.filters?.at(-1)?.name ?? '')?.searches &&
  Array.isArray(actual) &&
  typeof value === 'string' &&
  !actual.includes(value) &&
  actual.some((match) => match.includes(value));

function judgeOne(
  assertion: Assertion,
  subject: Record<string, unknown>,
  absences?: Record<string, string>,
  schemas?: Schemas,
): Judgement | Promise<Judgement> {
  const { op, value, flags = '', each } = assertion;
  const path = parsePath(assertion.path);
  const {
    value: actual,
    isMissing,
    noMatch,
    mistake,
    stray,
    absence,
    derivation,
  } = readFiltered(path, subject, fillLiterals);
  const { test, operand, negative, searches } = operators[op];
  const judgement = (answer: Answer, item?: number): Judgement => ({
    assertion,
    passed: answer === true,
    actual,
    reason: typeof answer === 'string' ? answer : undefined,
    item,
    derivation,
  });

  if (op === 'missing' && !each && isMissing) return judgement(true);
  if (absence) return judgement(absences?.[path.field] ?? absence());
  // `equals` says exactly what a selector gives, as RFC 9535 defines that.
  if (mistake && (op !== 'equals' || each || mistake.sort === 'typo')) return judgement(mistake.reason);
  if (!each) {
    if (noMatch && op === 'exists') return judgement('nothing matches');
    if (derivation && (op === 'truthy' || op === 'falsy') && Array.isArray(actual))
      return judgement('every list is truthy; choose an item, or count them');
    if (stray && negative && operand !== 'none') return judgement(stray.reason);
    if (searches && isPartOfMatch(path, actual, value))
      return judgement('a match has that text, but is not equal to it; choose one with | one, or | join(" ") them');
    return andThen(
      test(searches && isCookieList(path, actual) ? actual.join('\n') : actual, value, flags, schemas),
      judgement,
    );
  }
  if (!Array.isArray(actual)) return judgement('"each" needs a list');
  if (actual.length === 0) return judgement('"each" fails on an empty list, which would prove nothing');
  return andThen(
    eachAnswer(actual, (item) => test(item, value, flags, schemas)),
    ([answer, item]) => judgement(answer, item),
  );
}

/** The first item that fails, with its answer. Batches grow, so that a slow pattern times out before all are queued. */
async function eachAnswer(
  items: unknown[],
  test: (item: unknown) => Answer | Promise<Answer>,
): Promise<[Answer, number?]> {
  for (let from = 0, size = 1; from < items.length; from += size, size = Math.min(size * 2, 256)) {
    const answers = await all(items.slice(from, from + size).map(test));
    const failing = answers.findIndex((answer) => answer !== true);
    if (failing >= 0) return [answers[failing] ?? false, from + failing];
  }
  return [true];
}
