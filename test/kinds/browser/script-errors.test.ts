import { expect, test } from 'vitest';
import { serve } from '../../support/servers.ts';
import { runTests, testOf } from '../../support/verdict.ts';

test("a page left blank by its script's 5xx has the code that stops a review from changing the test", async () => {
  const { url } = await serve(({ path }, response) => {
    if (path === '/app.js') response.writeHead(500).end();
    else response.setHeader('content-type', 'text/html').end('<script src="/app.js"></script>');
  });
  const steps = [
    { action: 'open', path: '/' },
    { action: 'expectHidden', element: { text: 'Error' }, timeoutMs: 3000 },
  ];
  const { results } = await runTests([testOf('blank', 'browser', { failedRequests: 'record', steps })], {
    app: { type: 'http', url },
  });
  expect(results.blank.failure.fault).toMatchObject({
    code: 'server-error',
    message: expect.stringContaining('shows nothing'),
  });
});
