import { isRepeatableWithFixtures, opensPages } from '../../manifest-schema/tests.ts';
import type { Test } from '../../manifest-schema/types.ts';

/** Workers may yet start or come free, so even a run that finds none idle can be spread over this many. */
const fewestJobs = 4;
/** A job has at most this many tests for each page of a worker, which bounds what is lost with one. */
const testsPerPage = 8;

export const isForFleet = (test: Test) => test.enabled !== false && opensPages(test);

/**
 * Splits a run's tests into jobs. Each job costs a browser's start and a sign-in, so there are as few as will keep the
 * idle workers equally busy. `idle` gives how many pages each of them opens at once.
 */
export function splitIntoJobs(tests: Test[], idle: number[]): Test[][] {
  const repeatable = tests.filter(isRepeatableWithFixtures);
  const workers = idle.length || 1;
  const round = workers * Math.ceil(fewestJobs / workers);
  const largest = testsPerPage * (idle.length > 0 ? Math.min(...idle) : 1);
  const count = Math.min(repeatable.length, round * Math.ceil(repeatable.length / (round * largest)));
  const jobs = Array.from({ length: count }, (): Test[] => []);
  // Dealt like cards, as neighbours in a manifest tend to be equally slow.
  for (const [index, test] of repeatable.entries()) jobs[index % count]?.push(test);
  // A test that may not be repeated has a job of its own, so that a lost worker costs no other its verdict.
  return [...jobs, ...tests.filter((test) => !isRepeatableWithFixtures(test)).map((test) => [test])];
}
