import { isRed } from '../../../manifest-schema/summary.ts';
import type { Results } from '../../../manifest-schema/types.ts';
import type { ProjectStatus, RunSummary, Scope } from '../../health/types.ts';
import { hasBundle } from '../headline.ts';
import { maxScreenshotBytes, renderHtml } from '../html/report.tsx';
import { TestHistories } from './findings.ts';
import { type ProjectHistory, renderIndex } from './index-page.tsx';
import { runPage } from './links.ts';

const mostNamed = 20;

/** The part of a store that a dashboard reads. */
export interface History {
  status(scope: Scope): Promise<ProjectStatus>;
  runs(query: { scope: Scope; limit: number }): Promise<RunSummary[]>;
  runSummary(runId: string): Promise<RunSummary | undefined>;
  document(runId: string): Promise<Results | undefined>;
  evidence(sha256: string): Promise<Uint8Array | undefined>;
}

/** A dashboard's files as `[path, text]`, one run in memory at a time. The index comes last, so that its links all work. */
export async function* dashboardFiles(
  history: History,
  scopes: Scope[],
  limit: number,
): AsyncGenerator<[string, string]> {
  const projects: ProjectHistory[] = [];
  for (const scope of scopes) projects.push(yield* runPages(history, scope, limit));
  yield ['index.html', renderIndex(projects, new Date().toISOString())];
}

/** Yields the pages of a project's runs, and returns what the index says of it. */
async function* runPages(
  history: History,
  scope: Scope,
  limit: number,
): AsyncGenerator<[string, string], ProjectHistory> {
  const status = await history.status(scope);
  const runs: ProjectHistory['runs'] = [];
  const testHistories = new TestHistories();
  for (const run of await history.runs({ scope, limit })) {
    const document = await history.document(run.runId);
    if (!document) continue;
    yield await pageOf(document, run, history);
    testHistories.add(document);
    const keys = document.results.filter(hasBundle).map(({ key }) => key);
    runs.push({ ...run, named: keys.slice(0, mostNamed), unnamed: Math.max(0, keys.length - mostNamed) });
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
    const document = runId !== undefined && !pages.has(runId) && (await history.document(runId));
    if (!document) continue;
    yield await pageOf(document, await history.runSummary(runId), history);
    pages.add(runId);
  }
  return { status, runs, findings, pages };
}

async function pageOf(
  document: Results,
  recorded: RunSummary | undefined,
  history: History,
): Promise<[string, string]> {
  const screenshots = await screenshotsOf(document, history);
  const navigation = <a href="../index.html">← Dashboard</a>;
  return [runPage(document.runId), renderHtml(document, (hash) => screenshots.get(hash), { navigation, recorded })];
}

async function screenshotsOf({ results }: Results, history: History): Promise<Map<string, Uint8Array | undefined>> {
  const screenshots = new Map<string, Uint8Array | undefined>();
  let left = maxScreenshotBytes;
  for (const { evidence = [] } of results.toSorted((a, b) => Number(isRed(b.verdict)) - Number(isRed(a.verdict)))) {
    for (const { sha256 } of evidence) {
      if (left <= 0 || screenshots.has(sha256)) continue;
      const bytes = await history.evidence(sha256);
      screenshots.set(sha256, bytes);
      left -= bytes?.length ?? 0;
    }
  }
  return screenshots;
}
