/** In each case one test dirties a page, and the next looks for what is left. They run one at a time. */
import { beforeAll, expect, test } from 'vitest';
import { readStorage, routes, running } from './isolation-site.ts';
import { browserTest, open, runTests } from './run.ts';
import { redirect, reply, serve } from './site.ts';

export const shown = { action: 'readText', element: 'output', as: 'answer' };

/**
 * A side is a page's script, or `{ script, markup, steps, spec }`. `kept` says whether the second test gets the page of
 * the first, and is left out where either is right. `finds` is what the second one's script returns.
 * The target `twin` has the origin of `app`.
 */
export function inPairs(cases, settings = {}, twin = settings) {
  const tests = [];
  const state = {};
  const wasKept = {};
  const requests = () => state.sites.flatMap((site) => site.requests);

  beforeAll(async () => {
    const app = await serve(routes());
    const other = await serve(routes(), { host: 'localhost' });
    state.sites = [app, other];
    app.routes['/to-other'] = (request, response) =>
      redirect(other.url + (request.url.endsWith('read') ? '/read' : '/fill'))(request, response);
    for (const [index, { first, second = {} }] of Object.values(cases).entries()) {
      for (const [side, given] of Object.entries({ first, second })) {
        const written = typeof given === 'string' ? { script: given } : given;
        const { script = side === 'first' ? '' : readStorage, markup, before = [], steps = [], spec } = written;
        const path = `/${side}.${index}`;
        const page = reply(200, `<!doctype html>${running(`const OTHER = '${other.url}'; ${script}`, markup)}`);
        for (const site of state.sites)
          site.routes[path] = (request, response) => {
            // Contexts share no connections, so one that has been used shows a page that was kept.
            wasKept[path] ??= request.socket.bytesWritten > 0;
            page(request, response);
          };
        tests.push(browserTest(path.slice(1), [open(path), ...before, shown, ...steps], spec));
      }
    }
    const targets = {
      app: { url: app.url, ...settings },
      other: { url: other.url, ...settings },
      twin: { url: app.url, ...twin },
    };
    state.results = (await runTests(tests, targets, { args: ['--concurrency', '1'] })).results;
  }, 240_000);

  for (const [index, [name, { finds = [], kept, asked = {}, verdict = 'passed' }]] of Object.entries(cases).entries())
    test(name, () => {
      const [first, second] = ['first', 'second'].map((side) => state.results[`${side}.${index}`]);
      expect([first.verdict, second.verdict], first.message ?? second.message).toEqual([verdict, 'passed']);
      expect(first.subject.captured.answer, 'what the first script threw').toMatch(/^[^"]|^"load"/);
      expect(JSON.parse(second.subject.captured.answer)).toEqual(finds);
      if (kept !== undefined) expect(wasKept[`/second.${index}`], 'whether the page was kept').toBe(kept);
      for (const [path, count] of Object.entries(asked)) {
        const made = requests().filter((request) => request.path === path);
        expect(made.map(({ headers }) => headers['if-none-match'] ?? headers['if-modified-since'])).toEqual(
          Array(count).fill(undefined),
        );
      }
    });
}
