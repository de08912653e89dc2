import { Hono } from 'hono';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { findScope } from '../health/scope.ts';
import type { Scope } from '../health/types.ts';
import { addSilence, liftSilence, listSilences } from '../store/silences.ts';
import { durationHint, parseDuration } from '../values/duration.ts';
import { conformed } from './conform.ts';
import { atMost, jsonBody, notFound, requestBytes, wantedScope } from './requests.ts';
import type { ServerSettings } from './settings.ts';

export function silenceRoutes({ store, projects }: ServerSettings): Hono {
  const { database } = store;
  return new Hono()
    .get('/api/silences', async (context) =>
      context.json({ silences: await listSilences(database, wantedScope(context)) }),
    )
    .post('/api/silences', atMost(requestBytes), async (context) => {
      const fields = conformed('silence', await jsonBody(context));
      const forMs = parseDuration(fields.for);
      if (!forMs) throw new InvalidInput(`"for" is not a duration; ${durationHint}`);
      const wanted = wantedScope(context, fields);
      const scope = findScope<Scope>(projects, wanted) ?? findScope(await store.scopes(), wanted);
      if (!scope) throw new InvalidInput('the store holds no such project and environment');
      return context.json(await addSilence(database, scope, { ...fields, forMs }), 201);
    })
    .delete('/api/silences/:id', async (context) =>
      context.json((await liftSilence(database, context.req.param('id'))) ?? notFound('no such silence')),
    );
}
