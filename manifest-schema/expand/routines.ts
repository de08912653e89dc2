/** Routines, and the steps that use them. The input has not been validated yet. */
import type { Registry } from '../../kinds/definition.ts';
import { limits } from '../../runner/values/limits.ts';
import { type Fields, isObject, mapChildren } from '../../runner/values/values.ts';
import { conform, formatOf } from '../conform.ts';
import { type Origin, originAt, type ProblemList } from '../origin.ts';
import { hasPlaceholder } from '../placeholders.ts';
import { type Finding, firstProblem } from '../problems.ts';
import { chooseFrom, didYouMean } from '../suggest.ts';
import type { PathSegments } from '../types.ts';
import type { FileDefaults } from './defaults.ts';
import { parseAssertion } from './one-line.ts';
import { Parameters } from './parameters.ts';
import { isFlow } from './plain-test.ts';
import { Growth, PastLimit, sizeOf } from './size.ts';

export interface Routine {
  params: string[];
  /** As they are written. */
  steps: unknown[];
  origin: Origin;
  defaults?: FileDefaults;
}

/** A value, and where it is written. */
export interface Placed {
  value: unknown;
  origin: Origin;
}

/** A flow's steps name a `kind`. The steps inside one of those, such as a browser's, do not. */
type Level = 'flow' | 'inner';

interface Context {
  defaults?: FileDefaults;
  /** Those of the test's own file, for a routine whose file names no target. */
  outer?: FileDefaults;
  /** The routines that are being expanded, outermost first. */
  stack: string[];
}

export const isUse = (step: unknown): step is Fields => isObject(step) && 'use' in step;

export function levelOf({ steps: [first] }: Routine, all: Map<string, Routine>, depth = 0): Level {
  const inner = isUse(first) && depth < limits.nesting && all.get(String(first.use));
  return inner ? levelOf(inner, all, depth + 1) : isObject(first) && 'action' in first ? 'inner' : 'flow';
}

/** Routines as a manifest has them: all, or those of one level. */
export const writtenRoutines = (all: Map<string, Routine>, level?: Level) =>
  Object.fromEntries(
    [...all].flatMap(([name, routine]) =>
      level && levelOf(routine, all) !== level ? [] : [[name, { params: routine.params, steps: routine.steps }]],
    ),
  );

/** With one-line assertions in the long form. `report` gets those that do not parse. */
function withLongAssertions(spec: Fields, report?: (path: PathSegments, message: string) => void): Fields {
  if (!Array.isArray(spec.assertions)) return spec;
  const assertions = mapChildren(spec.assertions, (item, index) => {
    try {
      return typeof item === 'string' ? parseAssertion(item) : item;
    } catch (error) {
      report?.(['spec', 'assertions', index], firstProblem(error));
      return item;
    }
  });
  return assertions === spec.assertions ? spec : { ...spec, assertions };
}

/** Lines are read before values are put in, so that a value is never read as a part of the line's syntax. */
export function beforeBinding(written: unknown): unknown {
  if (!isObject(written) || !isObject(written.spec)) return written;
  const spec = withLongAssertions(written.spec);
  return { ...written, spec: Array.isArray(spec.steps) ? { ...spec, steps: spec.steps.map(beforeBinding) } : spec };
}

export class StepExpander {
  readonly growth = new Growth();
  readonly used = new Set<string>();
  /** Routines whose own problems have been reported. */
  readonly malformed = new Set<string>();
  /** Counts what could not be expanded. A test with such a part is not checked further. */
  failures = 0;
  /** Set while a routine is checked without its values: the text that stands for each. */
  standIn?: string;
  #stepCount = 0;
  readonly #templates = new Map<Routine, unknown[]>();

  constructor(
    readonly routines: Map<string, Routine>,
    readonly registry: Registry,
    readonly problems: ProblemList,
  ) {}

  fail(origin: Origin, segments: PathSegments, message: string, details?: Partial<Finding>): [] {
    this.problems.add(origin, { ...details, segments, message });
    this.failures++;
    return [];
  }

  /** A test without its cases. Throws `PastLimit`. */
  test(value: Fields, origin: Origin, defaults?: FileDefaults): Placed {
    this.#stepCount = 0;
    const isWhole = defaults && isObject(value.spec);
    const labelled = isWhole ? defaults.forTest({ ...value, spec: defaults.requiring(value.spec as Fields) }) : value;
    return this.#step(labelled, origin, { defaults, outer: defaults, stack: [] });
  }

  /** A list of steps that stands alone, such as a fixture's. Throws `PastLimit`. */
  steps(list: unknown[], origin: Origin, level: Level, defaults?: FileDefaults): Placed[] {
    this.#stepCount = 0;
    return this.#list(list, origin, level, { defaults, outer: defaults, stack: [] });
  }

  #step(value: unknown, origin: Origin, context: Context): Placed {
    if (!isObject(value) || !isObject(value.spec)) return { value, origin };
    const { defaults, outer, stack } = context;
    const kind = this.registry.kinds.get(value.kind as string);
    let spec = withLongAssertions(value.spec, (path, message) => this.standIn ?? this.fail(origin, path, message));
    let steps: Placed[] | undefined;
    if (Array.isArray(spec.steps) && (isFlow(value) || kind?.ownSteps)) {
      const written = spec.steps;
      steps = this.#list(written, originAt(origin, ['spec', 'steps']), kind ? 'inner' : 'flow', context);
      if (steps.length === written.length && steps.every((step, index) => step.value === written[index]))
        steps = undefined;
      else spec = { ...spec, steps: steps.map((step) => step.value) };
    }
    if (defaults) spec = defaults.forSpec(stack.length > 0 ? defaults.requiring(spec) : spec, kind);
    const inherited = !spec.target && kind?.defaultTarget === undefined && outer?.targetFor(kind);
    if (inherited) spec = { ...spec, target: inherited };
    return {
      value: spec === value.spec ? value : { ...value, spec },
      origin: steps ? { ...origin, steps: steps.map((step) => step.origin) } : origin,
    };
  }

  #list(list: unknown[], at: Origin, level: Level, context: Context): Placed[] {
    return list.flatMap((value, index) => {
      const origin = originAt(at, [index]);
      if (isUse(value)) return this.#use(value, origin, level, context);
      if (context.stack.length > 0 && ++this.#stepCount > limits.routineSteps)
        throw new PastLimit(`its routines give it more than the limit of ${limits.routineSteps} steps`);
      return level === 'flow' ? this.#step(value, origin, context) : { value, origin };
    });
  }

  #use(written: Fields, origin: Origin, level: Level, { stack, outer }: Context): Placed[] {
    const { with: args = {}, always } = written as { with?: Fields; always?: boolean };
    // Which routine this is, or how it is used, is not known without the values.
    if (this.standIn && [written.use, args, always].some((part) => typeof part === 'string' && hasPlaceholder(part)))
      return [];
    const { value, findings } = conform(
      { ...written, ...(isObject(args) && { with: {} }) },
      formatOf('use', this.registry),
    );
    if (findings.length > 0)
      return findings.flatMap((found) => this.fail(origin, found.segments, found.message, found));
    const name = String((value as Fields).use);
    if (this.malformed.has(name)) {
      this.failures++;
      return [];
    }
    const routine = this.routines.get(name);
    if (!routine)
      return this.fail(origin, ['use'], `there is no routine "${name}"${didYouMean(name, this.routines.keys())}`);
    this.used.add(name);
    if (stack.includes(name))
      return this.fail(
        origin,
        ['use'],
        `routines use each other in a cycle: ${[...stack.slice(stack.indexOf(name)), name].join(' → ')}`,
      );
    if (stack.length >= limits.nesting)
      throw new PastLimit(`its routines nest past the limit of ${limits.nesting} levels`);
    if (levelOf(routine, this.routines) !== level) {
      const [has, here] = level === 'flow' ? ["a browser's", "a flow's"] : ["a flow's", "a browser's"];
      return this.fail(origin, ['use'], `the routine "${name}" has ${has} steps, and ${here} are needed here`);
    }
    if (always && level !== 'flow') return this.fail(origin, ['always'], '"always" goes only with the steps of a flow');
    if (!this.#fits(args, name, routine, origin)) return [];

    const at = {
      ...originAt(routine.origin, ['steps']),
      use: this.standIn && stack.length === 0 ? undefined : origin,
      row: origin.row,
    };
    const template = this.#templates.get(routine) ?? routine.steps.map(beforeBinding);
    this.#templates.set(routine, template);
    this.growth.add(sizeOf(template));
    const bound = new Parameters(
      'with',
      args,
      this.growth,
      (path, message) => this.fail(at, path, message),
      this.standIn,
    ).bind(template);
    const failures = this.failures;
    const steps = this.#list(bound as unknown[], at, level, {
      defaults: routine.defaults,
      outer,
      stack: [...stack, name],
    });
    // Steps that fail to expand count too, or a broken routine could be used without end.
    if (failures < this.failures && ++this.#stepCount > limits.routineSteps)
      throw new PastLimit('its routines cannot be expanded');
    return always ? steps.map((step) => ({ ...step, value: { ...(step.value as Fields), always } })) : steps;
  }

  #fits(args: Fields, name: string, { params }: Routine, origin: Origin): boolean {
    const failures = this.failures;
    for (const given of Object.keys(args).filter((key) => !params.includes(key))) {
      const hint = params.length > 0 ? chooseFrom(given, params) : '';
      this.fail(origin, ['with', given], `the routine "${name}" has no parameter "${given}"${hint}`, { atKey: true });
    }
    for (const param of params.filter((key) => !Object.hasOwn(args, key)))
      this.fail(origin, ['use'], `the routine "${name}" needs the parameter "${param}" under "with"`, {
        ...{ code: 'missing-field', field: param },
      });
    return failures === this.failures;
  }
}
