import { mapChildren } from '../../values/values.ts';
import type { Step } from './steps.ts';

/** A check or a name may repeat a credential that a request sends. `credentials` has each by its placeholder. */
export function hideEchoes(steps: Step[], credentials: Map<string, string>): void {
  // A plain word, such as "password", is in many texts that are not about it.
  const telling = [...credentials].filter(([, secret]) => secret.length >= 6 && !/^[A-Z]?[a-z]+$/.test(secret));
  telling.sort(([, a], [, b]) => b.length - a.length);
  const hidden = (text: string, mask?: string) =>
    telling.reduce((rest, [placeholder, secret]) => rest.replaceAll(secret, () => mask ?? placeholder), text);
  const visit = (value: unknown): unknown => (typeof value === 'string' ? hidden(value) : mapChildren(value, visit));
  for (const step of steps) {
    step.name = hidden(step.name, '…');
    for (const assertion of step.checks.flat()) if ('value' in assertion) assertion.value = visit(assertion.value);
  }
}
