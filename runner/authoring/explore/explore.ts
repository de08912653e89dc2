import type { Environment } from '../../../environments/environment.ts';
import { findBrowser, NO_BROWSER } from '../../../kinds/browser/executable.ts';
import type { HttpTarget } from '../../../kinds/http/target.ts';
import { hasPlaceholder } from '../../../manifest-schema/placeholders.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { alternativesOf, isAbout, type Note } from '../knowledge/notes.ts';
import { type ReachOptions, reach, usableTarget } from '../reach.ts';
import { withoutSecrets } from '../safety/outgoing.ts';
import { shapeOfPath } from '../safety/text.ts';
import { BrowserPool } from './browser-pool.ts';
import { Crawl } from './crawl.ts';
import type { FlowMap } from './flow-map-format.ts';
import { Frontier } from './frontier.ts';
import { Gates } from './gates.ts';
import { PageTests, requirements } from './page-tests.ts';

export interface ExploreOptions extends ReachOptions {
  target: string;
  maxPages: number;
  /** Clicks, and fields that are given a value. */
  maxActions: number;
  notes?: Note[];
  /** Paths to visit before any other: for each of some tests, those that it opens in turn. */
  first?: string[][];
  /** Called when a page is visited, when one of its views opens, and when its tests have been tried. */
  onProgress?: (line: string) => void;
}

/** Crawls an application without changing it. Gives its map, a screenshot for each page, and tests that can fail. */
export async function explore(environment: Environment, options: ExploreOptions) {
  const target = usableTarget(environment, options.target, 'http');
  if (target.lacks.signIn) throw new InvalidInput(target.lacks.signIn.reason);
  const executable = findBrowser(environment.variables);
  if (!executable) throw new Error(NO_BROWSER);

  const { notes = [], first = [] } = options;
  const view = (target as HttpTarget).view ?? '/';

  return reach(environment, target, options, async (run) => {
    const pool = new BrowserPool(run, target, executable, options.maxActions);
    const report = (line: string) => options.onProgress?.(run.secrets.redact(line));
    try {
      const { crawl, isWhole } = await pool.withBrowser(async (browser) => {
        const crawl = new Crawl(browser, pool, new Gates(browser, notes), frontierOf(view, notes, first), report);
        return { crawl, isWhole: await crawl.visitAll(options.maxPages) };
      });
      for (const line of crawl.gates.warnings) options.onWarning?.(run.secrets.redact(line));
      const problem = crawl.visits.find(({ page }) => page.path === view)?.page.problem;
      if (problem) throw new Error(`the first page, ${view}, cannot be explored: ${problem}`);
      const tests = new PageTests(crawl, pool);
      const drafts = await tests.write((path) => report(`tried the tests of ${path}`));
      const stoppedBy = [...(isWhole ? [] : ['max-pages' as const]), ...(pool.isSpent ? ['max-actions' as const] : [])];
      const pages = withoutSecrets(
        crawl.visits.map(({ page }) => page),
        run.secrets,
      );
      const map: FlowMap = { format: 'verdict-flow-map', version: 1, target: target.name, stoppedBy, pages };
      const leftOut = tests.leftOut.map((line) => run.secrets.redact(line)).sort();
      return { map, screenshots: crawl.visits.map(({ png }) => png), drafts, leftOut, requirements };
    } finally {
      await pool.close();
    }
  });
}

function frontierOf(view: string, notes: Note[], first: string[][]): Frontier {
  const hasGate = (path: string) => notes.some((note) => note.steps.length > 0 && isAbout(note, path));
  // What a test opens after a gate may be locked without it, so the crawl must come to that page through the gate.
  const direct = first.flatMap((paths) =>
    paths.filter((path, at) => hasGate(path) || !paths.slice(0, at).some(hasGate)),
  );
  // A note may name a page that no link leads to.
  const named = notes.flatMap(({ path }) => alternativesOf(path)).filter((path) => !path.includes('*'));
  const frontier = new Frontier(first.flat());
  for (const path of [...direct, view, ...named].filter((path) => !hasPlaceholder(path))) {
    // No table tells that such a page is a record, but an id in its path does.
    const hasId = shapeOfPath(path.split('?')[0] ?? '').includes('*');
    frontier.add({ path, record: hasId && path !== view && !named.includes(path) });
  }
  return frontier;
}
