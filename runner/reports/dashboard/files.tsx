import { isRed } from '../../../manifest-schema/summary.ts';
import type { Results } from '../../../manifest-schema/types.ts';
import type { ProjectStatus, RunSummary, Scope } from '../../health/views.ts';
import { renderHtml, screenshotRoom } from '../html/report.tsx';
import { findingsOf, type ProjectHistory } from './findings.ts';
import { renderIndex, runPage } from './index-page.tsx';

/** The part of a store that a dashboard reads. */
export interface History {
  status(scope: Scope): Promise<ProjectStatus>;
  runs(query: { scope: Scope; limit: number }): Promise<RunSummary[]>;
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
  for (const scope of scopes) {
    const status = await history.status(scope);
    const project: ProjectHistory = { status, runs: [], findings: [] };
    const recent = new Map((await history.runs({ scope, limit })).map((run) => [run.runId, run]));
    // A test that still fails has its bundle, however old its run is.
    const failing = status.tests.flatMap(({ verdict, runId }) => (isRed(verdict) && runId) || []);
    for (const runId of new Set([...recent.keys(), ...failing])) {
      const document = await history.document(runId);
      if (!document) continue;
      const screenshots = await screenshotsOf(document, history);
      const back = <a href="../index.html">← Dashboard</a>;
      yield [runPage(runId), renderHtml(document, (hash) => screenshots.get(hash), back)];
      const run = recent.get(runId);
      if (!run) continue;
      project.runs.push(run);
      for (const finding of findingsOf(document)) project.findings.push(finding);
    }
    projects.push(project);
  }
  yield ['index.html', renderIndex(projects, new Date().toISOString())];
}

async function screenshotsOf({ results }: Results, history: History): Promise<Map<string, Uint8Array | undefined>> {
  const screenshots = new Map<string, Uint8Array | undefined>();
  let left = screenshotRoom;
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
