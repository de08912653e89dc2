/** Divides a manifest's tests among the watchdog's schedules. Each test is in exactly one. */
import type { ScheduleSettings, WatchdogSettings } from '../../environments/read-watchdog.ts';
import { sha256 } from '../../manifest-schema/hash.ts';
import { problemsOf } from '../../manifest-schema/problems.ts';
import { asksModel } from '../../manifest-schema/tests.ts';
import type { Test } from '../../manifest-schema/types.ts';
import { selectTests } from '../engine/select.ts';

/** The schedule of `every`, which has the tests that no other selects. */
export const mainSchedule = 'main';

export interface Schedule {
  /** Made of its selection, so that its due time outlives a new period or a new place in the list. */
  id: string;
  /** For the log. */
  name: string;
  everyMs: number;
  tests: Test[];
}

export interface Timetable {
  /** Those with tests to run. The first stands for the watchdog: it is the main one if that is here, else the quickest. */
  schedules: [Schedule, ...Schedule[]];
  /** The main schedule, with the tests that only a deploy runs, and then the others. */
  afterDeploy: Schedule[];
  warnings: string[];
}

const isEnabled = (test: Test) => test.enabled !== false;

export function timetableOf(all: Test[], { everyMs, agents, schedules: listed }: WatchdogSettings): Timetable {
  const scheduled = all.filter((test) => agents || !asksModel(test));
  const free = new Set(scheduled.filter(isEnabled));
  const taken = new Set<Test>();
  const others: Schedule[] = [];
  const warnings: string[] = [];
  for (const [index, { selection, everyMs }] of [...listed.entries()].sort(([, a], [, b]) => a.everyMs - b.everyMs)) {
    const name = `watchdog.schedules[${index}]`;
    const selected = select(all, selection, (problem) => warnings.push(`${name}: ${problem}`));
    const tests = selected.filter((test) => free.delete(test));
    for (const test of tests) taken.add(test);
    if (tests.length > 0) others.push({ id: sha256(JSON.stringify(selection)).slice(0, 16), name, everyMs, tests });
    else {
      const why =
        selected.length > 0 ? 'its tests are disabled, ask an agent or are in a quicker one' : 'it selects no test';
      warnings.push(`${name} never runs, as ${why}`);
    }
  }
  const mainOf = (tests: Test[]): Schedule => ({
    ...{ id: mainSchedule, name: 'watchdog.every', everyMs },
    tests: tests.filter((test) => !taken.has(test)),
  });
  const withMain = (main: Schedule): Timetable['schedules'] => {
    const [quickest, ...rest] = others;
    return quickest && !main.tests.some(isEnabled) ? [quickest, ...rest] : [main, ...others];
  };
  return { schedules: withMain(mainOf(scheduled)), afterDeploy: withMain(mainOf(all)), warnings };
}

/** As a run's flags select, but a value that matches nothing is only reported: the other values' tests must still run. */
function select(all: Test[], selection: ScheduleSettings['selection'], report: (problem: string) => void): Test[] {
  let tests = all;
  for (const [field, values] of Object.entries(selection)) {
    if (!values) continue;
    const matching = values.flatMap((value) => {
      try {
        return selectTests(all, { [field]: [value] }).tests;
      } catch (error) {
        for (const { message } of problemsOf(error)) report(message.replace(/^--/, 'the '));
        return [];
      }
    });
    const chosen = new Set(matching);
    tests = tests.filter((test) => chosen.has(test));
  }
  return tests;
}
