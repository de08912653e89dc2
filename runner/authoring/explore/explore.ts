import type { Environment } from '../../../environments/environment.ts';
import { findBrowser, NO_BROWSER } from '../../../kinds/browser/executable.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { type ReachOptions, reach, usableTarget } from '../reach.ts';
import { withoutSecrets } from '../safety/outgoing.ts';
import { BrowserPool } from './browser-pool.ts';
import { Crawl } from './crawl.ts';
import type { FlowMap } from './flow-map-format.ts';
import { PageTests, requirements } from './page-tests.ts';

export interface ExploreOptions extends ReachOptions {
  target: string;
  maxPages: number;
  /** Clicks, and fields that are given a value. */
  maxActions: number;
  /** Called when a page is visited, when one of its views opens, and when its tests have been tried. */
  onProgress?: (line: string) => void;
}

/** Crawls an application without changing it. Gives its map, a screenshot for each page, and tests that can fail. */
export async function explore(environment: Environment, options: ExploreOptions) {
  const target = usableTarget(environment, options.target, 'http');
  if (target.lacks.signIn) throw new InvalidInput(target.lacks.signIn.reason);
  const executable = findBrowser(environment.variables);
  if (!executable) throw new Error(NO_BROWSER);

  return reach(environment, target, options, async (run) => {
    const pool = new BrowserPool(run, target, executable, options.maxActions);
    const report = (line: string) => options.onProgress?.(run.secrets.redact(line));
    try {
      const { crawl, isWhole } = await pool.withBrowser(async (browser) => {
        const crawl = new Crawl(browser, pool, report);
        return { crawl, isWhole: await crawl.visitAll(options.maxPages) };
      });
      const [first] = crawl.visits;
      if (first?.page.problem)
        throw new Error(`the first page, ${first.page.path}, cannot be explored: ${first.page.problem}`);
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
