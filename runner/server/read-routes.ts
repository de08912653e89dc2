import { type Context, Hono } from 'hono';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { findScope } from '../health/scope.ts';
import { stateWord } from '../health/summary.ts';
import type { Scope } from '../health/types.ts';
import { defaultWindow, isWindow, windows } from '../uptime/types.ts';
import { durationHint, parseDuration } from '../values/duration.ts';
import { stringifyJson } from '../values/json.ts';
import type { Overview } from './api.ts';
import { badge } from './badge.ts';
import { metricsText } from './metrics.ts';
import type { ProjectStates } from './project-states.ts';
import { answer, flagIn, notFound, wantedScope, wholeNumberIn } from './requests.ts';
import type { ServerSettings } from './settings.ts';

/** In characters, well within the limit of a response. */
const longestPage = 8 * 2 ** 20;

export function readRoutes({ store, projects, fleet, token, authoring }: ServerSettings, states: ProjectStates): Hono {
  /** Prefer a project that this server serves to one that was only imported. */
  const scopeOf = async (context: Context): Promise<Scope> => {
    const wanted = wantedScope(context);
    const scope = findScope<Scope>(projects, wanted) ?? findScope(await states.all(), wanted);
    return scope ?? notFound('no such project and environment');
  };
  const scopeIfNamed = (context: Context) =>
    Object.values(wantedScope(context)).some((name) => name !== undefined) ? scopeOf(context) : undefined;

  return new Hono()
    .get('/api/overview', async (context) =>
      context.json({
        now: new Date().toISOString(),
        projects: await states.all(),
        signedIn: token !== undefined,
        authoring: authoring === true,
        // A store failure is already reported on each project.
        fleet: await fleet?.view().catch(() => undefined),
      } satisfies Overview),
    )
    .get('/api/status', async (context) => context.json(await states.status(await scopeOf(context))))
    .get('/api/health', async (context) => {
      const maxAge = context.req.query('maxAge');
      const maxAgeMs = maxAge === undefined ? undefined : parseDuration(maxAge);
      if (maxAge !== undefined && !maxAgeMs) throw new InvalidInput(`"maxAge" is not a duration; ${durationHint}`);
      return context.json(await states.health(await scopeOf(context), maxAgeMs));
    })
    .get('/api/uptime', async (context) => {
      const window = context.req.query('window') ?? defaultWindow;
      if (!isWindow(window)) throw new InvalidInput(`"window" must be one of ${Object.keys(windows).join(', ')}`);
      const detail = { requirement: context.req.query('requirement'), listsTests: flagIn(context, 'tests') };
      const report = await store.uptime(await scopeOf(context), window, detail);
      if (detail.requirement !== undefined && report.requirements.length === 0) notFound('no such requirement');
      return context.json(report);
    })
    .get('/api/runs', async (context) => {
      const limit = wholeNumberIn(context, 'limit') ?? 100;
      const [before, routine] = [context.req.query('before'), flagIn(context, 'routine')];
      return context.json(await store.runs({ scope: await scopeIfNamed(context), before, routine, limit }));
    })
    .get('/api/runs/:id', async (context) => {
      const runId = context.req.param('id');
      // Read active runs first: a run that finishes between the two reads is then still found.
      const [active] = await store.activeRuns.list(runId);
      if (active?.withFleet) active.workers = await fleet?.workersFor(active.environment);
      const run = active ?? (await store.document(runId)) ?? notFound('no such run');
      const from = wholeNumberIn(context, 'from');
      return answer(context, 'results' in run && from !== undefined ? pageOf(run, from) : run);
    })
    .get('/api/runs/:id/summary', async (context) =>
      context.json((await store.runSummary(context.req.param('id'))) ?? notFound('no such run')),
    )
    .get('/api/result', async (context) => {
      const { runId = '', key = '' } = context.req.query();
      return answer(context, (await store.result(runId, key)) ?? notFound('no such result'));
    })
    .get('/api/evidence/:sha256{[0-9a-f]{64}}', async (context) => {
      const bytes = (await store.evidence(context.req.param('sha256'))) ?? notFound('no such evidence');
      // Only ever as a picture or an archive, so that an imported file cannot run as HTML.
      const isArchive = bytes.subarray(0, 2).toString() === 'PK';
      return context.body(new Uint8Array(bytes), 200, {
        'content-type': isArchive ? 'application/zip' : 'image/png',
        'cache-control': 'private, max-age=86400',
      });
    })
    .get('/api/alerts', async (context) =>
      context.json(await store.alerts({ scope: await scopeIfNamed(context), limit: wholeNumberIn(context, 'limit') })),
    )
    .get('/metrics', async (context) => {
      const text = metricsText(await states.allWithTests());
      return context.body(text, 200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' });
    })
    .get('/badge.svg', async (context) => {
      // Show "none" instead of an error, which would list project names on a badge that may be public.
      const scope = await scopeOf(context).catch(() => undefined);
      const word = scope ? stateWord(await states.health(scope)) : 'none';
      return context.body(badge(scope?.environment ?? 'verdict', word), 200, { 'content-type': 'image/svg+xml' });
    });
}

/** A document with as many of its results, from a position on, as fit a page. */
function pageOf(document: Results, from: number): Results {
  let room = longestPage;
  let to = from;
  while (room > 0 && to < document.results.length) room -= stringifyJson(document.results[to++]).length;
  return { ...document, results: document.results.slice(from, to) };
}
