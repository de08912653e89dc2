/** Whether a review's steps could pass where the old ones rightly failed. */
import { changedField, equal } from '../../runner/values/values.ts';
import { type BrowserStep, definitionOf, elementOf, stepCouldChangeData } from './steps.ts';

/** Every old step is there, in its order. What is new only looks or waits. */
export function stepsWeakening(before: BrowserStep[], after: BrowserStep[]): string | undefined {
  let kept = 0;
  let refusal: string | undefined;
  for (const step of after) {
    const old = before[kept];
    const why = old?.action === step.action ? stepWeakening(old, step) : 'it is another step';
    if (!why) [kept, refusal] = [kept + 1, undefined];
    else {
      if (old?.action === step.action) refusal = `in step ${kept + 1} (${step.action}), ${why}`;
      if (mayBeAdded(step)) continue;
      if (!refusal && !old) return `it adds a step (${step.action}) that is not a check`;
      return refusal ?? `it drops step ${kept + 1} (${old?.action}), or puts another before it`;
    }
  }
  return kept < before.length ? (refusal ?? `it drops step ${kept + 1} (${before[kept]?.action})`) : undefined;
}

function mayBeAdded(step: BrowserStep): boolean {
  const { role, expectedError } = definitionOf(step);
  // It would replace a captured value, or excuse a failed request.
  if ('as' in step || expectedError?.(step)) return false;
  return role !== 'navigation' && !stepCouldChangeData(step) && !step.optional && !step.allowPost;
}

function stepWeakening(before: BrowserStep, after: BrowserStep): string | undefined {
  const { role, address, mayChangeElement } = definitionOf(before);
  const changed = changedField(before, after, ['timeoutMs', 'element', ...(address ? ['path', 'waitUntil'] : [])]);
  if (changed) return `it changes "${changed}"`;
  if (stepCouldChangeData(after) && !stepCouldChangeData(before)) return 'it could change data';
  if (equal(elementOf(before), elementOf(after)) || mayChangeElement?.(before, elementOf(after))) return undefined;
  return role === 'action' ? 'it acts on another element, which could change data' : 'it checks another element';
}
