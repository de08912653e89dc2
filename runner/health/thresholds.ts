/** Tells a failure that is worth a message from a blip. Health itself never waits for this. */

import type { AlertPolicy } from '../../environments/environment.ts';
import { isRed } from '../../manifest-schema/summary.ts';
import { knownRevision } from '../values/revision.ts';
import { pastResultsOf } from './recent-verdicts.ts';
import type { HealthState, TestState } from './state.ts';

/** A test flaps when its recent results hold this many blips, or this many failures in two blips or more. */
const flapping = { blips: 5, failures: 10 };

export const isFailing = ({ retired, newest }: TestState) => !retired && newest !== undefined && isRed(newest.verdict);

/** Sets each test's `down` and `flapping` from its recent results. */
export function applyThresholds({ tests }: HealthState, { failAfter, recoverAfter }: AlertPolicy): void {
  for (const test of tests.values()) {
    const { retired, newest, firstFailure, lastPass } = test;
    if (!(test.down || test.flapping || isFailing(test))) continue;
    const streaks = streaksOf(test);
    const inARow = streaks.at(-1)?.length ?? 1;
    if (retired || !newest) test.down = test.flapping = undefined;
    else if (!isFailing(test)) {
      if (inARow >= recoverAfter) test.down = undefined;
      if (!streaks.some(({ red }) => red)) test.flapping = undefined;
    } else if (inARow >= failAfter) {
      const since = (firstFailure ?? newest).finishedAt;
      test.down ??= {
        since,
        revision: knownRevision(firstFailure?.revision),
        lastPassRevision: knownRevision(lastPass?.revision),
      };
    } else if (!test.down) {
      const blips = streaks.filter(({ red, length }) => red && length < failAfter);
      const failures = blips.reduce((sum, { length }) => sum + length, 0);
      if (blips.length >= flapping.blips || (blips.length > 1 && failures >= flapping.failures)) test.flapping = true;
    }
  }
}

/** The runs of red and of green results, oldest first. */
export function streaksOf({ recent, enabledAt = -Infinity }: TestState): { red: boolean; length: number }[] {
  const streaks: { red: boolean; length: number }[] = [];
  for (const [at, verdict] of pastResultsOf(recent)) {
    if (at < enabledAt) continue;
    const last = streaks.at(-1);
    if (last?.red === isRed(verdict)) last.length++;
    else streaks.push({ red: isRed(verdict), length: 1 });
  }
  return streaks;
}
