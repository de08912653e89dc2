/** Turns another tool's suite into tests. A test sends the same requests and checks at least as much, or is disabled. */

import { linkSessions } from './cookies.ts';
import { loseChecksOfFlow } from './faults.ts';
import { chainsOf } from './grouping.ts';
import { withoutSecrets } from './secrets.ts';
import { type Step, stepsOf } from './steps.ts';
import type { Suite } from './suite.ts';
import { type ConvertOptions, SuiteWriter } from './suite-writer.ts';

/** How many there are in the source, and how many of those are in tests that lack nothing. */
export type Share = { carried: number; total: number };

export async function convertSuite(suite: Suite, options: ConvertOptions) {
  const { steps, needs } = await stepsOf(withoutSecrets(suite), options.target, options.folder);
  if (options.shareCookies) for (const step of steps) step.followsAll = true;
  linkSessions(steps);
  const writer = new SuiteWriter(steps, options);
  const chains = chainsOf(steps);
  const fixtures = chains.map(({ fixture }) => fixture).filter((some) => some.length > 0);
  for (const step of fixtures.flat()) loseChecksOfFlow(step);
  for (const fixture of fixtures.sort((a, b) => (a.at(-1) as Step).index - (b.at(-1) as Step).index))
    writer.addFixture(fixture);
  for (const { fixture, flow } of chains) writer.addFlow(flow, fixture[0]);
  for (const fixture of fixtures.toReversed()) writer.keepRunning(fixture);

  const share = (count: (step: Step) => number): Share => ({
    carried: [...writer.carried].reduce((sum, step) => sum + (step.isRepeat ? 0 : count(step)), 0),
    total: steps.reduce((sum, step) => sum + (step.isRepeat ? 0 : count(step)), 0),
  });
  return {
    drafts: writer.drafts.sort((a, b) => a.index - b.index),
    requirements: writer.requirements,
    shared: { fixtures: writer.fixtures },
    needs,
    /** How many steps run although they lack a check. */
    lacking: writer.lacking.size,
    /** How many DELETEs are taken out of flows that still write. */
    unsent: writer.unsent.size,
    /** Requests that had one jar of cookies are now in several tests. */
    splitsCookies: new Set(chains.map(({ fixture, flow }) => (fixture[0] ?? flow[0])?.scope)).size < chains.length,
    requests: share(({ isScripted }) => (isScripted ? 0 : 1)),
    checks: share(({ checks, lost }) => checks.length + lost.length),
  };
}
