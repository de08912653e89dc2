/**
 * Whether a new form of a test could pass where the old one rightly failed. That cannot be decided in general, so this
 * lists what may change, and whatever else differs is a weakening.
 */
import { operators } from '../../../manifest-schema/operators.ts';
import { parsePath } from '../../../manifest-schema/path.ts';
import { addressesOf } from '../../../manifest-schema/tests.ts';
import type { AnySpec, Assertion, Step, Test } from '../../../manifest-schema/types.ts';
import { changedField, equal } from '../../values/values.ts';
import { shapeOfPath } from '../safety/text.ts';

/** Why `after` is weaker than `before`, if it is. */
export function weakeningOf(before: Test, after: Test): string | undefined {
  if (before.kind !== after.kind) return 'it changes the kind';
  const [old, fresh] = [before.steps, after.steps];
  // Other generators took their paths from a document or a page, so only the ids in those may be wrong.
  if ((before.generated?.by ?? 'model') !== 'model' && !equal(old.map(pathsOf), fresh.map(pathsOf)))
    return 'it changes more of a path than its ids';
  if (old.length !== fresh.length) return "it changes the flow's steps";
  const whole = before.assertions && specWeakening(before.written.spec, after.written.spec, [], ['steps']);
  return whole ?? old.map((step, index) => stepWeakening(step, fresh[index] as Step)).find(Boolean);
}

const pathsOf = (step: Step) => addressesOf(step).flatMap(({ path }) => (path === undefined ? [] : shapeOfPath(path)));

function change(before: object, after: object, free: string[]): string | undefined {
  const field = changedField(before, after, free);
  return field && `it changes "${field}"`;
}

function stepWeakening(before: Step, after: Step): string | undefined {
  const { correctable = [], weakening } = before.definition.authoring ?? {};
  return (
    change(before, after, ['spec', 'name', 'definition']) ??
    specWeakening(before.spec, after.spec, correctable, weakening?.fields ?? []) ??
    weakening?.reason(before.spec, after.spec)
  );
}

/** A review may correct the request, but not how the response is judged. */
function specWeakening(
  before: AnySpec,
  after: AnySpec,
  correctable: string[],
  judgedApart: string[],
): string | undefined {
  const [old = [], fresh = []] = [before.assertions, after.assertions];
  const lost = old.find((assertion) => !fresh.some((other) => implies(other, assertion)));
  if (lost) return `it drops or weakens the assertion "${lost.path} ${lost.op}"`;
  // An assertion on the status turns off the default check for 2xx, so adding one can weaken a test.
  const excuse = fresh.find(
    (assertion) => !old.some((other) => implies(other, assertion)) && acceptsRefusal(assertion),
  );
  if (excuse) return `its new assertion on "${excuse.path}" would let a refusal pass`;
  // A wrong request also gets a refusal or an absence, so the request of such a test may not change.
  const isEasilyMet = old.some((assertion) => acceptsRefusal(assertion) || operators[assertion.op].negative);
  return change(before, after, [
    'assertions',
    'target',
    'timeoutMs',
    ...(isEasilyMet ? [] : correctable),
    ...judgedApart,
  ]);
}

function implies(strong: Assertion, weak: Assertion): boolean {
  if (changedField(strong, weak, ['value', 'message'])) return false;
  const rise = typeof strong.value === 'number' && typeof weak.value === 'number' ? strong.value - weak.value : 0;
  const { stricter } = operators[weak.op];
  return (stricter === 'higher' && rise > 0) || (stricter === 'lower' && rise < 0) || equal(strong.value, weak.value);
}

function acceptsRefusal({ path, op, value }: Assertion): boolean {
  if (path.includes('${')) return true;
  const { field } = parsePath(path);
  if (field === 'ok') return !(op === 'truthy' || (op === 'equals' && value === true));
  const isSuccess = (status: unknown) => typeof status === 'number' && status >= 200 && status < 300;
  return field === 'error' || (field === 'status' && !(/^(equals|oneOf)$/.test(op) && [value].flat().every(isSuccess)));
}
