import { serve } from '../../support/servers.ts';
import { startServer } from '../../support/stores.ts';
import { projectWith } from '../../support/verdict.ts';
import { scriptedModel, status } from '../authoring/support.ts';

export const secret = 'zebracrossing-4711';

export const manifest = `# The shop's tests
project: shop
requirements:
  REQ-1:
    title: Customers see their orders
    useCases: [A customer opens Orders]
tests:
  - key: home # by hand
    requirement: REQ-1
    name: The shop is up
    kind: http
    spec: { target: api, path: / }
`;

export const modelTest = (key, spec = {}) => ({
  key,
  name: key,
  kind: 'http',
  spec: { target: 'api', path: '/orders', assertions: [status()], ...spec },
});

/** A server of a small shop, whose model gives these answers in turn. */
export async function startShop({ answers = [], args = ['--authoring'], env = {}, text = manifest } = {}) {
  const api = await serve(({ path, headers }, response) => {
    if (path === '/never') return;
    if (path === '/page') return void response.setHeader('content-type', 'text/html').end('<h1>Orders</h1>');
    response.setHeader('content-type', 'application/json');
    response.end(`{"total":9007199254740993,"heard":${JSON.stringify(headers.authorization ?? null)}}`);
  });
  const model = await scriptedModel(...answers);
  const targets = {
    api: { type: 'http', url: api.url, secrets: { TOKEN: secret } },
    database: { type: 'postgres', url: '${env.UNSET_DATABASE}' },
    support: { type: 'agent', url: api.url },
    llm: model.target,
  };
  const cwd = projectWith(text, targets, { environment: { watchdog: { enabled: false } } });
  return { ...(await startServer(cwd, args, env)), cwd, api, model };
}
