import type { Environment } from '../../../environments/environment.ts';
import type { BrowserSpec } from '../../../kinds/browser/definition.ts';
import type { BrowserStep } from '../../../kinds/browser/steps.ts';
import type { Step, Test } from '../../../manifest-schema/types.ts';
import { changedField } from '../../values/values.ts';
import { pathOpenedBy } from '../pages-of-tests.ts';
import { isAbout, type Note } from './notes.ts';

/**
 * A test without the steps that it has from notes: all of a note's, unchanged, on a page that the note is about.
 * A person has vouched for those, so they count neither as changing data nor as weakening the test.
 */
export function withoutGates(test: Test, notes: Note[], environment: Environment): Test {
  const gates = notes.filter(({ steps }) => steps.length > 0);
  const stripped = (whole: Step): Step => {
    const all = (whole.spec as BrowserSpec).steps;
    const steps: BrowserStep[] = [];
    let page: string | undefined;
    for (let at = 0; at < all.length; ) {
      const isHere = (step: BrowserStep, index: number) => !changedField(step, all[at + index] ?? {}, ['allowPost']);
      const gate = gates.find((note) => page !== undefined && isAbout(note, page) && note.steps.every(isHere));
      const step = all[at] as BrowserStep;
      at += gate?.steps.length ?? 1;
      if (gate) continue;
      steps.push(step);
      if (step.action === 'open') page = pathOpenedBy({ target: whole.target, ...step }, environment);
    }
    return { ...whole, spec: { ...whole.spec, steps } };
  };
  return { ...test, steps: test.steps.map((step) => (gates[0] && step.definition.opensPages ? stripped(step) : step)) };
}
