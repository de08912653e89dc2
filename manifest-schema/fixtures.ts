/** Ties tests and fixtures to the fixtures that they need. */
import { fingerprint } from '../runner/values/fingerprint.ts';
import { limits } from '../runner/values/limits.ts';
import { hashOf, sha256 } from './hash.ts';
import type { ProblemList } from './origin.ts';
import type { Fixture, Test } from './types.ts';

export const partsOf = ({ setUp, cleanUp }: Fixture) => (cleanUp ? [setUp, cleanUp] : [setUp]);

/** The fixtures that some tests need, directly or not. Each comes after those that it needs itself. */
export function fixturesOf(tests: Iterable<Pick<Test, 'fixtures'>>, found = new Set<Fixture>()): Set<Fixture> {
  for (const { fixtures = [] } of tests)
    for (const fixture of fixtures) if (!found.has(fixture)) fixturesOf(partsOf(fixture), found).add(fixture);
  return found;
}

/** Some tests, and all else that runs for their sake. */
export const withFixtures = (tests: Test[]): Test[] => [...tests, ...[...fixturesOf(tests)].flatMap(partsOf)];

/** Reports each cycle, and cuts it so that later walks end. Then gives each fixture its hash. */
export function settleFixtures(fixtures: Iterable<Fixture>, problems: ProblemList): void {
  /** The longest chain of needs from each, so that the limit does not depend on the order in which they are written. */
  const heights = new Map<Fixture, number>();
  const heightOf = (fixture: Fixture) => heights.get(fixture) ?? 1;
  const visit = (fixture: Fixture, stack: Fixture[]): void => {
    if (fixture.hash) return;
    const way = [...stack, fixture];
    for (const part of partsOf(fixture)) {
      part.fixtures = part.fixtures?.filter((needed) => {
        const cycle = way.includes(needed) && [...way.slice(way.indexOf(needed)), needed].map(({ name }) => name);
        const message = cycle
          ? `fixtures need each other in a cycle: ${cycle.join(' → ')}`
          : way.length + heightOf(needed) > limits.nesting &&
            `fixtures need each other past the limit of ${limits.nesting} levels`;
        if (message) {
          if (part.origin) problems.add(part.origin, { segments: [], message, atKey: true });
          return false;
        }
        visit(needed, way);
        heights.set(fixture, Math.max(heightOf(fixture), heightOf(needed) + 1));
        return true;
      });
      coverFixtures(part);
    }
    fixture.hash = sha256(
      fingerprint([fixture.name, partsOf(fixture).map(hashOf)]) +
        (fixture.skipIfEmpty ? ' skips' : '') +
        (fixture.sharesCookies ? ' shares' : ''),
    );
  };
  for (const fixture of fixtures) visit(fixture, []);
}

/** Makes a test's hash change with its fixtures. */
export function coverFixtures(test: Test): void {
  if (test.fixtures?.length) test.hash = sha256(`${hashOf(test)} ${test.fixtures.map(({ hash }) => hash).sort()}`);
}

/** Fixtures as a manifest would have them with no routine or default, for a worker or a program. */
export const writtenFixtures = (fixtures: Iterable<Fixture>) =>
  Object.fromEntries(
    Array.from(fixtures, ({ name, setUp, cleanUp, skipIfEmpty, sharesCookies }) => {
      const { steps, requires, timeoutMs, uses } = setUp.written.spec;
      const fields = {
        steps,
        cleanup: cleanUp?.written.spec.steps,
        requires,
        timeoutMs,
        uses,
        skipIfEmpty,
        sharesCookies,
      };
      return [name, Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))];
    }),
  );
