import { isRed } from '../../../manifest-schema/summary.ts';
import type { Results } from '../../../manifest-schema/types.ts';
import type { RunSummary, Scope } from '../../health/types.ts';
import type { Store } from '../../store/store.ts';
import { hasBundle } from '../headline.ts';
import { maxScreenshotBytes, renderHtml } from '../html/report.tsx';
import { TestHistories } from './findings.ts';
import { type ProjectHistory, renderIndex } from './index-page.tsx';
import { runPage } from './links.ts';

const mostNamed = 20;

/** A dashboard's files as `[path, text]`, one run in memory at a time. The index comes last, so that its links all work. */
export async function* dashboardFiles(store: Store, scopes: Scope[], limit: number): AsyncGenerator<[string, string]> {
  const projects: ProjectHistory[] = [];
  for (const scope of scopes) projects.push(yield* runPages(store, scope, limit));
  yield ['index.html', renderIndex(projects, new Date().toISOString())];
}

/** Routine runs are counted apart, or a quick schedule would leave no room for any other. */
async function newestRuns(store: Store, scope: Scope, limit: number): Promise<RunSummary[]> {
  const runs = await store.runs({ scope, routine: false, limit });
  const routine = await store.runs({ scope, routine: true, limit });
  if (routine.length === 0) return runs;
  return [...runs, ...routine].sort((a, b) => Date.parse(b.finishedAt) - Date.parse(a.finishedAt));
}

/** Yields the pages of a project's runs, and returns what the index says of it. */
async function* runPages(store: Store, scope: Scope, limit: number): AsyncGenerator<[string, string], ProjectHistory> {
  const status = await store.status(scope);
  const runs: ProjectHistory['runs'] = [];
  const testHistories = new TestHistories();
  for (const run of await newestRuns(store, scope, limit)) {
    const document = await store.document(run.runId);
    if (!document) continue;
    yield await pageOf(document, run, store);
    testHistories.add(document);
    const keys = document.results.filter(hasBundle).map(({ key }) => key);
    const { plan, shadow, shard } = document;
    runs.push({
      ...run,
      plan,
      shadow,
      shard,
      named: keys.slice(0, mostNamed),
      unnamed: Math.max(0, keys.length - mostNamed),
    });
  }
  const findings = testHistories.judge(status.tests);
  const pages = new Set(runs.map(({ runId }) => runId));
  // Also write pages for older runs that a current failure or a regression links to.
  const linked = findings.flatMap(({ now, regression }) => [
    now && isRed(now.verdict) ? now.runId : undefined,
    regression?.firstFailure?.runId,
    regression?.lastPass?.runId,
  ]);
  for (const runId of new Set(linked)) {
    const document = runId !== undefined && !pages.has(runId) && (await store.document(runId));
    if (!document) continue;
    yield await pageOf(document, await store.runSummary(runId), store);
    pages.add(runId);
  }
  return { status, runs, findings, pages };
}

async function pageOf(document: Results, recorded: RunSummary | undefined, store: Store): Promise<[string, string]> {
  const screenshots = await screenshotsOf(document, store);
  const navigation = <a href="../index.html">← Dashboard</a>;
  return [runPage(document.runId), renderHtml(document, (hash) => screenshots.get(hash), { navigation, recorded })];
}

async function screenshotsOf({ results }: Results, store: Store): Promise<Map<string, Uint8Array | undefined>> {
  const screenshots = new Map<string, Uint8Array | undefined>();
  let left = maxScreenshotBytes;
  for (const { evidence = [] } of results.toSorted((a, b) => Number(isRed(b.verdict)) - Number(isRed(a.verdict)))) {
    for (const { sha256 } of evidence) {
      if (left <= 0 || screenshots.has(sha256)) continue;
      const bytes = await store.evidence(sha256);
      screenshots.set(sha256, bytes);
      left -= bytes?.length ?? 0;
    }
  }
  return screenshots;
}
