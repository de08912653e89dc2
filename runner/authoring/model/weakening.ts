/**
 * Whether a new form of a test could pass where the old one rightly failed. That cannot be decided in general, so this
 * lists what may change, and whatever else differs is a weakening.
 */
import { parsePath } from '../../../manifest-schema/path.ts';
import { stepsOf, targetNameOf } from '../../../manifest-schema/steps.ts';
import type { Assertion, BrowserStep, Element, Step, Test } from '../../../manifest-schema/types.ts';
import { equal, type Fields, hasFields, isObject } from '../../values/values.ts';
import { looksDestructive } from '../safety/effects.ts';
import { shapeOfPath } from '../safety/text.ts';

/** What is asked may be corrected; how the answer is judged may not. */
const correctable = [
  'path',
  'query',
  'params',
  'headers',
  'body',
  'form',
  'multipart',
  'endpoint',
  'input',
  'viewport',
  'timeoutMs',
];
const judgedApart = ['assertions', 'steps', 'target', 'method'];

/** Why `after` is weaker than `before`, if it is. */
export function weakeningOf(before: Test, after: Test): string | undefined {
  if (before.kind !== after.kind) return 'it changes the kind';
  const [old, fresh] = [stepsOf(before), stepsOf(after)];
  // Only a model guesses at paths; the other tools read them somewhere.
  if ((before.generated?.by ?? 'model') !== 'model' && !equal(old.map(pathsOf), fresh.map(pathsOf)))
    return 'it changes more of a path than its ids';
  if (old.length !== fresh.length) return "it changes the flow's steps";
  if (before.kind === 'flow') {
    const why = specWeakening(before.spec, after.spec);
    if (why) return why;
  }
  return firstReason(old, (step, index) => stepWeakening(step, fresh[index] as Step, before.kind === 'flow'));
}

const pathsOf = ({ kind, spec }: Step) =>
  (kind === 'browser' ? spec.steps : [spec]).flatMap((part) => ('path' in part ? shapeOfPath(part.path ?? '') : []));

const firstReason = <T>(items: T[], reasonOf: (item: T, index: number) => string | undefined) =>
  items.map(reasonOf).find(Boolean);

function changedField(before: object, after: object, free: string[]): string | undefined {
  const names = Object.keys({ ...before, ...after }).filter((name) => !free.includes(name));
  const changed = names.find((name) => !equal((before as Fields)[name], (after as Fields)[name]));
  return changed && `it changes "${changed}"`;
}

function stepWeakening(before: Step, after: Step, isInFlow: boolean): string | undefined {
  const method = ({ spec }: Step) => ('method' in spec && spec.method?.toUpperCase()) || 'GET';
  if (targetNameOf(before) !== targetNameOf(after)) return 'it changes "target"';
  if (method(before) !== method(after)) return 'it changes "method"';
  const why =
    (isInFlow ? changedField(before, after, ['spec', 'name']) : undefined) ?? specWeakening(before.spec, after.spec);
  if (why) return why;
  if (before.kind === 'browser' && after.kind === 'browser')
    return actionsWeakening(before.spec.steps, after.spec.steps);
  if (before.kind !== 'sql' || after.kind !== 'sql') return undefined;
  const count = (pattern: RegExp, { query }: { query: string }) => query.match(pattern)?.length ?? 0;
  const [tables, filters] = [/\b(from|join)\b/gi, /\b(where|and|having|limit|offset)\b/gi];
  if (count(tables, after.spec) < count(tables, before.spec)) return 'the query reads fewer tables';
  return count(filters, after.spec) === count(filters, before.spec) ? undefined : 'the query has other conditions';
}

function specWeakening(before: { assertions?: Assertion[] }, after: { assertions?: Assertion[] }): string | undefined {
  const [old = [], fresh = []] = [before.assertions, after.assertions];
  const lost = old.find((assertion) => !fresh.some((other) => implies(other, assertion)));
  if (lost) return `it drops or weakens the assertion "${lost.path} ${lost.op}"`;
  // Reading the status is what makes one outside 2xx acceptable.
  const excuse = fresh.find(
    (assertion) => !old.some((other) => implies(other, assertion)) && acceptsRefusal(assertion),
  );
  if (excuse) return `its new assertion on "${excuse.path}" would let a refusal pass`;
  // A refusal or an absence is easily had by asking for the wrong thing.
  const isEasilyMet = old.some((assertion) => acceptsRefusal(assertion) || /^(not|missing|falsy)/.test(assertion.op));
  return changedField(before, after, [...(isEasilyMet ? ['timeoutMs'] : correctable), ...judgedApart]);
}

function implies(strong: Assertion, weak: Assertion): boolean {
  if (changedField(strong, weak, ['value', 'message'])) return false;
  const rise = typeof strong.value === 'number' && typeof weak.value === 'number' ? strong.value - weak.value : 0;
  if (/^(greaterThan|atLeast|minLength)$/.test(weak.op) && rise > 0) return true;
  return (/^(lessThan|atMost|maxLength)$/.test(weak.op) && rise < 0) || equal(strong.value, weak.value);
}

function acceptsRefusal({ path, op, value }: Assertion): boolean {
  if (path.includes('${')) return true;
  const { field } = parsePath(path);
  if (field === 'ok') return !(op === 'truthy' || (op === 'equals' && value === true));
  const isSuccess = (status: unknown) => typeof status === 'number' && status >= 200 && status < 300;
  return field === 'error' || (field === 'status' && !(/^(equals|oneOf)$/.test(op) && [value].flat().every(isSuccess)));
}

const isCheck = ({ action }: BrowserStep) => /^(expect|waitFor|read)/.test(action);

/** Every old step is there, in its order. What is new only looks or waits. */
function actionsWeakening(before: BrowserStep[], after: BrowserStep[]): string | undefined {
  let kept = 0;
  let refusal: string | undefined;
  for (const step of after) {
    const old = before[kept];
    const why = old?.action === step.action ? actionWeakening(old, step) : 'it is another step';
    if (!why) [kept, refusal] = [kept + 1, undefined];
    else {
      if (old?.action === step.action) refusal = `in step ${kept + 1} (${step.action}), ${why}`;
      if (!/^(expect|waitFor|sleep|screenshot|hover)/.test(step.action) || step.optional)
        return (
          refusal ??
          (old
            ? `it drops step ${kept + 1} (${old.action}), or puts another before it`
            : `it adds a step (${step.action}) that is not a check`)
        );
    }
  }
  return kept < before.length ? (refusal ?? `it drops step ${kept + 1} (${before[kept]?.action})`) : undefined;
}

function actionWeakening(before: BrowserStep, after: BrowserStep): string | undefined {
  const why = changedField(before, after, ['timeoutMs', 'element', 'path', 'waitUntil']);
  const [old, fresh] = [before, after].map((step) => ('element' in step ? step.element : undefined));
  if (why || equal(old, fresh)) return why;
  if (isCheck(before)) {
    // To look at less is to ask for more, unless it is an absence or a count that is expected.
    const wantsPresence =
      /^(expectText|expectValue|expectVisible|waitForText)$/.test(before.action) && !('exact' in before);
    return wantsPresence && narrows(old, fresh) ? undefined : 'it checks another element';
  }
  if (before.action === 'fill' || before.action === 'hover') return undefined;
  const isPlainLink =
    isObject(fresh) && fresh.role === 'link' && typeof fresh.name === 'string' && !looksDestructive(fresh.name);
  return isPlainLink && before.action === 'click' ? undefined : 'it acts on another element, which could change data';
}

const narrows = (old?: Element, fresh?: Element) =>
  old === undefined
    ? typeof fresh === 'object' && fresh.css === undefined
    : isObject(old) && isObject(fresh) && hasFields(fresh, old);
