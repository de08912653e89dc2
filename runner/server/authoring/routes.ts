import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { messageOf } from '../../../environments/mishap.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { blockYaml } from '../../authoring/writer/render.ts';
import { theOne } from '../../health/scope.ts';
import { answer, atMost, fieldsOf, notFound, wantedScope } from '../requests.ts';
import { Busy, type Runs } from '../runs.ts';
import type { ServerSettings } from '../settings.ts';
import { Desk } from './desk.ts';
import { formIn, formProblem, testOfForm } from './form.ts';

const requestBytes = 2 ** 20;
const mostAtOnce = 4;

/** The routes of `serve --authoring`, which views.ts lists. */
export function authoringRoutes(settings: ServerSettings, runs: Runs): Hono {
  const desks = new Map(settings.projects.map((served) => [served, new Desk(served, settings, runs)]));
  const formOf = async (context: Context) => formIn(await fieldsOf(context));

  const atDesk = (work: (desk: Desk, context: Context) => unknown) => async (context: Context) => {
    const served = theOne(settings.projects, wantedScope(context));
    const desk = (served && desks.get(served)) ?? notFound('this server serves no such project and environment');
    try {
      return answer(context, (await work(desk, context)) ?? {});
    } catch (error) {
      if (error instanceof HTTPException || error instanceof Busy) throw error;
      if (!(error instanceof InvalidInput)) throw new Error(desk.redact(messageOf(error)));
      const problems = error.problems
        .map(formProblem)
        .map(({ path, message }) => ({ path: desk.redact(path), message: desk.redact(message) }));
      return context.json({ error: desk.redact(error.message), problems }, 400);
    }
  };

  // Each starts a process or a model's run, and ends when its request does.
  let working = 0;
  const slow = (work: (desk: Desk, context: Context, signal: AbortSignal) => Promise<unknown>) =>
    atDesk((desk, context) => {
      if (working >= mostAtOnce) throw new Busy(`past the limit of ${mostAtOnce} trials and generations at once`);
      working++;
      return work(desk, context, context.req.raw.signal).finally(() => working--);
    });

  const choices = atDesk((desk, { req }) => desk.choices(req.query('requirement') ?? ''));
  const yaml = atDesk(async (_, context) => ({ yaml: `${blockYaml(await testOfForm(await formOf(context)))}\n` }));
  const trial = slow(async (desk, context, signal) => desk.trial(await formOf(context), signal));
  const add = atDesk(async (desk, context) => desk.add(await formOf(context)));
  const generate = slow(async (desk, context, signal) => {
    const { requirement, model, ...others } = (await fieldsOf(context)) ?? {};
    if (typeof requirement !== 'string' || typeof model !== 'string' || Object.keys(others).length > 0)
      throw new InvalidInput('the body must be {requirement, model}, both as text');
    return desk.generate(requirement, model, signal);
  });
  const approve = atDesk((desk, { req }) => desk.approve(req.param('id') ?? ''));
  const discard = atDesk((desk, { req }) => desk.discard(req.param('id') ?? ''));

  return new Hono()
    .basePath('/api/authoring')
    .use(atMost(requestBytes))
    .get('/choices', choices)
    .post('/yaml', yaml)
    .post('/trials', trial)
    .post('/tests', add)
    .post('/proposals', generate)
    .post('/proposals/:id/approval', approve)
    .delete('/proposals/:id', discard);
}
