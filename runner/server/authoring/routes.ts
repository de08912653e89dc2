import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { messageOf } from '../../errors/target-error.ts';
import { findScope } from '../../health/scope.ts';
import { conformed } from '../conform.ts';
import { answer, atMost, jsonBody, notFound, notServed, requestBytes, wantedScope } from '../requests.ts';
import { Busy, type Runs } from '../runs.ts';
import type { ServerSettings } from '../settings.ts';
import { formProblem, readForm, yamlOf } from './form.ts';
import { AuthoringService } from './service.ts';

const mostAtOnce = 4;

/** The routes of `serve --authoring`, which api.ts lists. */
export function authoringRoutes(settings: ServerSettings, runs: Runs): Hono {
  const services = new Map(settings.projects.map((served) => [served, new AuthoringService(served, settings, runs)]));
  const formOf = async (context: Context) => conformed('testForm', await jsonBody(context));

  const withService = (work: (service: AuthoringService, context: Context) => unknown) => async (context: Context) => {
    const served = findScope(settings.projects, wantedScope(context));
    const service = (served && services.get(served)) ?? notFound(notServed);
    try {
      return answer(context, (await work(service, context)) ?? {});
    } catch (error) {
      if (error instanceof HTTPException || error instanceof Busy) throw error;
      if (!(error instanceof InvalidInput)) throw new Error(service.redact(messageOf(error)));
      const problems = error.problems
        .map(formProblem)
        .map(({ path, message }) => ({ path: service.redact(path), message: service.redact(message) }));
      return context.json({ error: service.redact(error.message), problems }, 400);
    }
  };

  // Each starts a process or a model's run, and ends when its request does.
  let working = 0;
  const slow = (work: (service: AuthoringService, context: Context, signal: AbortSignal) => Promise<unknown>) =>
    withService((service, context) => {
      if (working >= mostAtOnce) throw new Busy(`past the limit of ${mostAtOnce} trials and generations at once`);
      working++;
      return work(service, context, context.req.raw.signal).finally(() => working--);
    });

  const choices = withService((service, { req }) => service.choices(req.query('requirement') ?? ''));
  const yaml = withService(async ({ served }, context) => {
    const form = await readForm(await formOf(context), served.snapshot.environment.registry);
    return { yaml: yamlOf(form) };
  });
  const trial = slow(async (service, context, signal) => service.trial(await formOf(context), signal));
  const add = withService(async (service, context) => service.add(await formOf(context)));
  const generate = slow(async (service, context, signal) => {
    const { requirement, model } = conformed('proposal', await jsonBody(context));
    return service.generate(requirement, model, signal);
  });
  const approve = withService((service, { req }) => service.approve(req.param('id') ?? ''));
  const review = withService((service, { req }) => service.review(req.param('id') ?? '', req.raw.signal));
  const discard = withService((service, { req }) => service.discard(req.param('id') ?? ''));

  return new Hono()
    .basePath('/api/authoring')
    .use(atMost(requestBytes))
    .get('/choices', choices)
    .post('/yaml', yaml)
    .post('/trials', trial)
    .post('/tests', add)
    .post('/proposals', generate)
    .post('/proposals/:id/approval', approve)
    .post('/reviews/:id', review)
    .delete('/proposals/:id', discard);
}
