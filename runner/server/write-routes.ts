import { Hono } from 'hono';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { parseResults } from '../../manifest-schema/results.ts';
import { secretsOf } from '../authoring/safety/portability.ts';
import { findScope, isIn } from '../health/scope.ts';
import { withSecretsHidden } from '../recording/foreign-results.ts';
import { RunConflict } from '../store/recording.ts';
import { limits } from '../values/limits.ts';
import { conformed } from './conform.ts';
import { atMost, jsonBody, notFound, notServed, requestBytes, wantedScope } from './requests.ts';
import type { Runs } from './runs.ts';
import type { ServerSettings } from './settings.ts';

export function writeRoutes({ store, projects, keepMs }: ServerSettings, runs: Runs): Hono {
  return new Hono()
    .post('/api/runs', atMost(requestBytes), async (context) => {
      const fields = await jsonBody(context);
      if (!fields) throw new InvalidInput('the body must be a JSON object, or empty');
      const { project: _project, environment: _environment, ...options } = conformed('run', fields);
      const served = findScope(projects, wantedScope(context, fields)) ?? notFound(notServed);
      const { runId } = await runs.request(served, options.trigger ?? 'manual', options);
      return context.json({ runId, invalidEdit: served.invalidEdit }, 202);
    })
    .post('/api/deploys', atMost(requestBytes), async (context) => {
      // The body may be whatever a deployment tool's webhook sends.
      const wanted = wantedScope(context, await jsonBody(context));
      const deployed = projects.filter((served) => isIn(served, wanted));
      if (deployed.length === 0) notFound(notServed);
      const scheduled = [];
      for (const { project, environment, snapshot } of deployed) {
        const { enabled, afterDeployMs } = snapshot.environment.watchdog;
        if (!enabled) continue;
        const dueAt = Date.now() + afterDeployMs;
        await store.schedule.enqueue({ project, environment }, 'deploy', dueAt);
        scheduled.push({ project, environment, at: new Date(dueAt).toISOString() });
      }
      return context.json({ scheduled }, 202);
    })
    .post('/api/imports', atMost(limits.importBytes), async (context) => {
      const sent = parseResults(await context.req.text());
      let document = { ...sent, environment: context.req.query('environment') || sent.environment };
      for (const served of projects.filter(({ project }) => project === sent.project))
        document = withSecretsHidden(document, secretsOf(served.snapshot.environment));
      const { runId } = document;
      if ((await store.activeRuns.list(runId)).length > 0) throw new RunConflict(`the run "${runId}" is going on`);
      const { document: recorded, isNew, missingEvidence, ignored } = await store.record(document);
      if (keepMs !== undefined) await store.keepOnly(document, keepMs);
      return context.json({ runId: recorded.runId, recorded: isNew, missingEvidence, ignored });
    })
    .put('/api/evidence/:sha256{[0-9a-f]{64}}', atMost(limits.responseBytes), async (context) => {
      const sha256 = context.req.param('sha256');
      if (await store.addEvidence(sha256, Buffer.from(await context.req.arrayBuffer())))
        return context.json({ sha256 });
      throw new InvalidInput('these bytes do not have that hash, or no recorded run names it');
    });
}
