/** Writes a suite's chains of steps as tests and fixtures, and notes which steps they carry over. */

import { maskCredentials } from '../../../manifest-schema/credentials.ts';
import type { WrittenFixture, WrittenStep } from '../../../manifest-schema/formats/manifest.ts';
import type { Requirement, WrittenTest } from '../../../manifest-schema/types.ts';
import { longestTimer } from '../../process/cancellation.ts';
import { groupBy } from '../../values/grouping.ts';
import { mapChildren } from '../../values/values.ts';
import { disabled, requiringWrites } from '../safety/effects.ts';
import { literal, slug } from '../safety/text.ts';
import type { Draft } from '../writer/drafts.ts';
import { dependingOnFaults, isFaulty, lostCleanUps } from './faults.ts';
import { bearsOn } from './grouping.ts';
import { deletes } from './roles.ts';
import { assertionsOf, capturesRead, type Step } from './steps.ts';
import { type Made, unique } from './variables.ts';

export interface ConvertOptions {
  target: string;
  /** That of the manifest. */
  folder: string;
  /** Leaves tests that write enabled. */
  enable?: boolean;
  /** Makes one flow of each scope. */
  shareCookies?: boolean;
}

const mostReasons = 3;

interface Fixture {
  name: string;
  /** Of it, or of those that it needs. */
  gaps: string[];
  writes: boolean;
  steps: Step[];
  needed: Fixture[];
  /** A test that lacks nothing needs it. */
  isRun?: boolean;
}

interface Roles {
  /** The steps that a test is about. */
  subjects: Step[];
  /** The first step of the fixture that it follows. */
  after?: Step;
  /** A disabled test stands for the checks of its other steps. */
  judged?: Step[];
  /** The DELETEs that are taken out of it. */
  unsent?: Step[];
}

export class SuiteWriter {
  readonly drafts: (Draft & { index: number })[] = [];
  readonly requirements: Record<string, Requirement> = {};
  readonly fixtures: Record<string, WrittenFixture> = {};
  readonly carried = new Set<Step>();
  readonly lacking = new Set<Step>();
  readonly unsent = new Set<Step>();
  readonly #fixtureOf = new Map<Step, Fixture>();
  readonly #read: Set<Made>;
  readonly #keys = new Set<string>();

  constructor(
    readonly steps: Step[],
    readonly options: ConvertOptions,
  ) {
    this.#read = new Set(steps.flatMap(({ reads }) => [...reads]));
  }

  addFixture(all: Step[]): void {
    const isNeeded = (step: Step) => this.steps.slice(step.index + 1).some((later) => bearsOn(step, later));
    const steps = all.filter((step) => !isFaulty(step) || isNeeded(step));
    const { target } = this.options;
    const word = slug((steps.at(-1) as Step).name)
      .toLowerCase()
      .replace(/[^\w-]+/g, '-');
    const name = unique(`${target}-${word}`.replace(/^(?![A-Za-z_])/, '_'), new Set(Object.keys(this.fixtures)), '-');
    const needed = this.#fixturesOf(steps);
    const writes = steps.some((step) => step.writes);
    const gaps = [...steps.flatMap((step) => named(step, step.gaps)), ...needed.flatMap(({ gaps }) => gaps)];
    const written = this.#written(steps);
    this.fixtures[name] = {
      requires: writes ? ['writes'] : undefined,
      timeoutMs: timeoutOf(written),
      uses: this.#uses(steps),
      sharesCookies: steps.some(({ makes }) => makes.some(({ isSession }) => isSession)) || undefined,
      steps: written,
    };
    // Its readers lack nothing when it lacks a check, so a disabled test stands for that.
    for (const step of all) if (isFaulty(step)) this.#addTest(this.#withSources([step], all), { subjects: [step] });
    const fixture = { name, gaps, steps, needed, writes: writes || needed.some((other) => other.writes) };
    for (const step of all) this.#fixtureOf.set(step, fixture);
  }

  /** A fixture that only disabled tests need would never run, so its steps become a test too. Call this last one first. */
  keepRunning(all: Step[]): void {
    const { steps, needed, isRun } = this.#fixtureOf.get(all[0] as Step) as Fixture;
    if (isRun) {
      for (const step of steps) if (!isFaulty(step)) this.carried.add(step);
      for (const other of needed) other.isRun = true;
      return;
    }
    for (const step of all) this.#fixtureOf.delete(step);
    this.#addRunnable(steps);
  }

  /** What lacks something is taken out, so that it does not disable the rest. */
  addFlow(steps: Step[], after?: Step): void {
    const kept = this.#addRunnable(steps, after);
    const out = steps.filter((step) => !kept.includes(step));
    if (out.length > 0) this.#addTest(this.#withSources(out, steps), { subjects: out, after });
  }

  /** Gives the steps that lack nothing. One that lacks only a check still runs, if they need it or it cleans up. */
  #addRunnable(steps: Step[], after?: Step): Step[] {
    const out = dependingOnFaults(steps, (step) => this.#fixturesOf([step]).some(({ gaps }) => gaps.length > 0));
    const sendable = steps.filter((step) => !out.includes(step));
    const whole = sendable.filter((step) => !isFaulty(step));
    const run: Step[] = [];
    for (const step of sendable.toReversed()) {
      if (!isFaulty(step) || deletes(step) || run.some((later) => bearsOn(step, later))) run.unshift(step);
    }
    const unsent = lostCleanUps(out, run);
    if (whole.length > 0) this.#addTest(run, { subjects: whole, after, judged: whole, unsent });
    return whole;
  }

  /** Some steps, with those among some others whose values they need. */
  #withSources(steps: Step[], among: Step[]): Step[] {
    const needed = new Set(steps);
    for (const { reads } of needed) for (const { by } of reads) needed.add(this.steps[by] as Step);
    return among.filter((other) => needed.has(other));
  }

  #addTest(steps: Step[], { subjects, after, judged = steps, unsent = [] }: Roles): void {
    const listed = subjects.filter(({ isScripted }) => !isScripted);
    const first = (listed[0] ?? subjects[0]) as Step;
    const subject = listed.length <= 1 ? first : undefined;
    const [largest = []] = [...groupBy(subjects, ({ group }) => group).values()].sort((a, b) => b.length - a.length);
    const { group, name: own } = subject ?? (largest[0] as Step);
    const requirement = slug(group) || this.options.target;
    this.requirements[requirement] ??= { title: literal(group || requirement) };
    const isWhole = !subject && this.steps.every((step) => step.group !== group || subjects.includes(step));
    const key = [this.options.target, slug(group), isWhole ? '' : slug(own)].filter(Boolean).join('.').toLowerCase();
    const name = subject ? own : isWhole && group ? group : `${first.name}, and ${listed.length - 1} more`;

    const before = after && this.#fixtureOf.get(after);
    const fixtures = [...new Set([...(before ? [before] : []), ...this.#fixturesOf(steps)])];
    const written = this.#written(steps, group);
    const ofFlow = steps.flatMap((step) => this.#fromFixtures(assertionsOf(step, true), step));
    const body =
      written.length > 1 || ofFlow.length > 0
        ? {
            kind: 'flow',
            spec: { timeoutMs: timeoutOf(written), steps: written, assertions: ofFlow.length > 0 ? ofFlow : undefined },
          }
        : { kind: 'http', spec: (written[0] as WrittenStep).spec };
    const head = {
      key: unique(key, this.#keys, '-'),
      requirement,
      name: literal(name),
      uses: this.#uses(steps, before),
    };
    let test: WrittenTest = { ...head, ...body };

    const gaps = [
      ...judged.flatMap((step) => {
        const reasons = [...step.gaps, ...step.lost.map((reason) => `a check is not carried over: ${reason}`)];
        return steps.length > 1 ? named(step, reasons) : reasons;
      }),
      ...fixtures.flatMap(({ gaps }) => gaps),
    ];
    const lacking = gaps.length > 0 ? [] : [...stepsIn(fixtures), ...steps].filter(isFaulty);
    if (gaps.length === 0) {
      for (const step of lacking) this.lacking.add(step);
      for (const step of judged) this.carried.add(step);
      for (const fixture of fixtures) fixture.isRun = true;
    }
    const writes = steps.some((step) => step.writes);
    if (writes) test = requiringWrites(test);
    const isHeld = !this.options.enable && (writes || fixtures.some((fixture) => fixture.writes));
    for (const step of unsent) this.unsent.add(step);
    const notes = [
      ...lacking.map(({ name }) => `"${name}" runs without a check, which only a disabled test stands for`),
      ...unsent.map(({ name }) => `what "${name}" deletes stays on the server, as that request is disabled`),
    ];
    const reasons = [...new Set([...gaps, ...notes])];
    const more = reasons.length > mostReasons ? [`and ${reasons.length - mostReasons} more`] : [];
    const held = isHeld ? [`${writes ? 'it' : 'its fixture'} could change data`] : [];
    const comment = maskCredentials([...reasons.slice(0, mostReasons), ...more, ...held].join('; ')) || undefined;
    this.drafts.push({ test: gaps.length > 0 || isHeld ? disabled(test) : test, comment, index: first.index });
  }

  #fixturesOf(steps: Step[]): Fixture[] {
    return steps.flatMap(({ reads }) =>
      [...reads].flatMap(({ by }) => this.#fixtureOf.get(this.steps[by] as Step) ?? []),
    );
  }

  /** The fixtures that no placeholder names: that of the steps before, and that of the login. */
  #uses(steps: Step[], before?: Fixture): string[] | undefined {
    const logins = steps.flatMap(({ reads }) => [...reads].filter(({ isSession }) => isSession));
    const fixtures = [before, ...logins.map(({ by }) => this.#fixtureOf.get(this.steps[by] as Step))];
    const names = [...new Set(fixtures.flatMap((fixture) => fixture?.name ?? []))];
    return names.length > 0 ? names : undefined;
  }

  /** A step from another folder than `group` is named after its own. */
  #written(steps: Step[], group = steps[0]?.group): WrittenStep[] {
    return steps.map((step, position) => {
      // The waits of the steps that are not here still lie between the two that are.
      const since = this.steps.slice((steps[position - 1]?.index ?? step.index - 1) + 1, step.index + 1);
      const delayMs =
        Math.min(
          since.reduce((sum, { spec }) => sum + (spec.delayMs ?? 0), 0),
          longestTimer,
        ) || undefined;
      const assertions = assertionsOf(step);
      const captures = step.makes.flatMap((made) =>
        made.capture && this.#read.has(made) ? [[made.capture.name, made.capture.path]] : [],
      );
      return this.#fromFixtures(
        {
          name:
            literal(step.group === group || !step.group ? step.name : `${step.group}: ${step.name}`) +
            (step.lost.length > 0 ? ' (lacks a check)' : ''),
          kind: 'http',
          spec: { ...step.spec, delayMs, assertions: assertions.length > 0 ? assertions : undefined },
          capture: captures.length > 0 ? Object.fromEntries(captures) : undefined,
        },
        step,
      ) as WrittenStep;
    });
  }

  /** The value, reading from its fixture each capture that one makes. */
  #fromFixtures<T>(value: T, step: Step): T {
    const homes = new Map(
      [...step.reads].map(({ by, capture }) => [capture?.name, this.#fixtureOf.get(this.steps[by] as Step)]),
    );
    const visit = (part: unknown): unknown =>
      typeof part !== 'string'
        ? mapChildren(part, visit)
        : part.replace(capturesRead, (whole, start, name) => {
            const home = homes.get(name);
            return home ? `${start}fixture.${home.name}.${name}` : whole;
          });
    return visit(value) as T;
  }
}

/** With those of the fixtures that they need. */
function stepsIn(fixtures: Fixture[]): Step[] {
  const all = new Set(fixtures);
  for (const { needed } of all) for (const other of needed) all.add(other);
  return [...all].flatMap(({ steps }) => steps);
}

const named = ({ name }: Step, reasons: string[]) => reasons.map((reason) => `in "${name}", ${reason}`);

/** The other tool puts no limit on the whole, so a long flow gets more than the default of two minutes. */
function timeoutOf(steps: WrittenStep[]): number | undefined {
  const ms = steps.reduce((sum, { spec }) => sum + 2000 + (spec.delayMs ?? 0) + (spec.poll?.forMs ?? 0), 0);
  return ms > 100_000 ? Math.min(ms + 30_000, longestTimer) : undefined;
}
