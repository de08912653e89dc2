/**
 * The server's HTTP API. Response types that the store also returns are in health/types.ts.
 *
 * SCOPE stands for `project=P&environment=E`, which may be left out where only one project can be meant.
 * An error is `{error: string}` with a status of 400 or more; 401 means that the session has ended.
 *
 *   GET  /api/overview                       Overview. Small: poll it, and fetch the status again when `version` changes
 *   GET  /api/status?SCOPE                   ProjectStatus
 *   GET  /api/result?runId=R&key=K           TestResult
 *   GET  /api/evidence/:sha256               a screenshot or a trace (PUT stores one that an imported run names)
 *   GET  /api/health?SCOPE&maxAge=D          HealthReport
 *   GET  /api/uptime?SCOPE&window=30d        UptimeReport; also takes `requirement` and `tests=false`
 *   GET  /api/runs?SCOPE&before=R&limit=N    RunSummary[], newest first; `before` is a runId; also takes `routine`
 *   GET  /api/runs/:id                       ActiveRun while it goes on, then its Results; with ?from=N, a page of them
 *   GET  /api/runs/:id/summary               RunSummary, once it is recorded
 *   GET  /api/alerts?SCOPE&limit=N           Alert[], oldest first
 *   POST /api/runs?SCOPE                     202 {runId}
 *   POST /api/imports                        records a results document
 *   POST /api/deploys?SCOPE                  202 {scheduled}
 *   GET  /api/silences?SCOPE                 {silences}; POST makes one, and DELETE /api/silences/:id lifts one
 *   GET  /metrics, /badge.svg?SCOPE, /public
 *   POST /sign-in                            a form with `token`: 303 to /, or 401 with the sign-in page
 *   POST /sign-out                           303 to /
 *
 * The routes of `--authoring` are in authoring/api.ts.
 * Before sign-in, / gives the sign-in page, and only the page's style sheets and images are served.
 */
import type { FleetView } from '../fleet/roster.ts';
import type { ProjectSummary } from '../health/types.ts';

export interface Overview {
  /** The server's clock, for computing ages. */
  now: string;
  projects: ProjectSummary[];
  /** Whether there is a token, and so a session to sign out of. */
  signedIn?: boolean;
  authoring?: boolean;
  fleet?: FleetView;
}
