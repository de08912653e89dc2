/** Projects' states from the store, plus what only this server knows. The page, API, metrics and badge all use this. */
import { canRun } from '../health/state.ts';
import { healthReport } from '../health/summary.ts';
import type { HealthReport, ProjectStatus, ProjectSummary, Scope, TestStatus } from '../health/types.ts';
import { summaryOfHead } from '../store/projects.ts';
import { emptyScope } from '../store/scopes.ts';
import { scopeId } from '../store/tables.ts';
import type { ServedProject } from './project.ts';
import type { ServerSettings } from './settings.ts';
import type { StoreWatch } from './store-watch.ts';

export type ProjectWithTests = ProjectSummary & { tests: TestStatus[] };

export class ProjectStates {
  readonly #served: Map<string, ServedProject>;
  /** The projects that the store last listed. */
  #known: Scope[];

  constructor(
    readonly settings: ServerSettings,
    readonly watch: StoreWatch,
  ) {
    this.#served = new Map(settings.projects.map((served) => [scopeId(served), served]));
    this.#known = settings.projects;
  }

  async all(): Promise<ProjectSummary[]> {
    const { store } = this.settings;
    const summaries = await store.projects().catch((error) =>
      this.#known.map((scope) => ({
        ...summaryOfHead(emptyScope(scope).head),
        storeFailure: store.errorText(error),
      })),
    );
    this.#known = summaries;
    return summaries.map((summary) => this.#withServing(summary));
  }

  /** A project that cannot be read has no tests. */
  async allWithTests(): Promise<ProjectWithTests[]> {
    const projects: ProjectWithTests[] = [];
    for (const summary of await this.all()) {
      const unread = (error: unknown) =>
        this.#withProblems({ ...summary, tests: [], storeFailure: this.settings.store.errorText(error) });
      projects.push(summary.storeFailure ? { ...summary, tests: [] } : await this.status(summary).catch(unread));
    }
    return projects;
  }

  async health(scope: Scope, maxAgeMs?: number): Promise<HealthReport> {
    const report = await this.settings.store.health(scope, maxAgeMs).catch((error) => ({
      ...healthReport(scope, emptyScope(scope), { now: 0 }),
      storeFailure: this.settings.store.errorText(error),
    }));
    return this.#withProblems(report);
  }

  async status(scope: Scope): Promise<ProjectStatus> {
    const status = await this.settings.store.status(scope);
    const listed = this.#served.get(scopeId(scope))?.snapshot.summary.tests ?? [];
    const runnable = new Set(listed.filter(canRun).map(({ key }) => key));
    for (const test of status.tests) if (runnable.has(test.key)) test.runnable = true;
    return this.#withServing(status);
  }

  #withServing<T extends ProjectSummary>(summary: T): T {
    const served = this.#served.get(scopeId(summary));
    return {
      ...this.#withProblems(summary),
      runnable: served !== undefined,
      superseded: served?.isSuperseded || undefined,
    };
  }

  #withProblems<T extends HealthReport | ProjectSummary>(state: T): T {
    const storeFailure = state.storeFailure ?? this.watch.failure;
    const invalidEdit = this.#served.get(scopeId(state))?.invalidEdit;
    return { ...state, stale: state.stale || storeFailure !== undefined, storeFailure, invalidEdit };
  }
}
