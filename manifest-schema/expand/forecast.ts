/** Estimates the size of routines without expanding them, so that a manifest that is too large is refused early. */
import { limits } from '../../runner/values/limits.ts';
import { fieldsOf, listOf } from '../../runner/values/values.ts';
import type { Routine } from './routines.ts';
import { sizeOf } from './size.ts';

export class Forecast {
  readonly #sizes = new Map<Routine, number>();

  constructor(readonly routines: Map<string, Routine>) {}

  /** The least that routines add to a test, with all the cases that are written in it. */
  ofTest(test: unknown): number {
    const { cases } = fieldsOf(test);
    return this.#ofSteps([test], 0) * (Array.isArray(cases) ? cases.length : 1);
  }

  #ofSteps(steps: unknown, depth: number): number {
    if (depth > limits.nesting) return 0;
    return listOf(steps).reduce((sum, { use, spec }) => {
      const routine = this.routines.get(use as string);
      return sum + (routine ? this.#ofRoutine(routine, depth) : this.#ofSteps(fieldsOf(spec).steps, depth + 1));
    }, 0);
  }

  #ofRoutine(routine: Routine, depth: number): number {
    if (!this.#sizes.has(routine)) {
      // A cycle counts as zero here, and is reported when it is expanded.
      this.#sizes.set(routine, 0);
      this.#sizes.set(routine, sizeOf(routine.steps) + this.#ofSteps(routine.steps, depth + 1));
    }
    return this.#sizes.get(routine) ?? 0;
  }
}
