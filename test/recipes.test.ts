/** Runs the code blocks of the recipes and the README as they are printed, on a sound application and on a broken one. */
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTracker, type Tracker } from '../fixtures/tracker/index.ts';
import { certificatesIn } from './support/openssl.ts';
import { createDatabase } from './support/postgres.ts';
import { listen } from './support/servers.ts';
import { startShop } from './support/shop.ts';
import { folderWith, root, verdict, withResults } from './support/verdict.ts';

const read = (page) => readFileSync(join(root, page), 'utf8');
const blocksOf = (text, language = '\\w+') =>
  Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms')), ([, block]) => block);
/** The blocks whose first line is a comment with a file's name. */
const filesOf = (text) =>
  Object.fromEntries(
    blocksOf(text).flatMap((block) => (/^# \S+\n/.test(block) ? [[block.split(/\s/)[1], block]] : [])),
  );

const [introduction, ...sections] = read('docs/recipes.md').split(/^## /m);
const recipes = Object.fromEntries(sections.map((section) => [section.split('\n')[0], section]));

let tracker: Tracker;
beforeAll(async () => {
  tracker = await startTracker({ databaseUrl: await createDatabase() });
});
afterAll(() => tracker.close());

// An application is a function that makes it sound or broken, and gives the variables for a run.
const trackerWith = (fault) => (isBroken) => {
  tracker.faults.clear();
  if (isBroken) tracker.faults.add(fault);
  return tracker.variables;
};

async function secureSite(isBroken) {
  const folder = folderWith();
  const { server } = certificatesIn(folder, isBroken ? 13 : 30);
  const port = await listen(createServer(server, (_, response) => response.end('Hello')));
  return { APP_URL: `https://127.0.0.1:${port}`, NODE_EXTRA_CA_CERTS: join(folder, 'authority.pem') };
}

/** Expects every test to pass on the sound application, and gives the red run on the broken one. */
async function runOnBoth(cwd, application) {
  const sound = withResults(await verdict(['run'], { cwd, env: await application(false) }));
  expect([sound.code, ...new Set(Object.values(sound.verdicts))], sound.stderr).toEqual([0, 'passed']);
  const broken = withResults(await verdict(['run'], { cwd, env: await application(true) }));
  expect(broken.code, broken.stderr).toBe(1);
  return broken;
}

const uploadFiles = {
  'verdict.env.yaml': filesOf(recipes['A CSRF form'])['verdict.env.yaml'],
  'prices.csv': blocksOf(recipes['A file'], 'csv')[0],
};

/** Each recipe, its application, what the red run must show, and the files that its text asks for. */
const manifests = [
  ['Log in once', trackerWith('sign-in-down'), /log.?in.*500/],
  ['Seed and clean up', trackerWith('search-ignored'), /│ - body\.total equals 1/],
  ['An access table', startShop, /rerun: .* access\.member\.users/],
  ['A CSRF form', startShop, /│ .*status equals 403/],
  ['A file', startShop, /│ - sha256 equals/, uploadFiles],
  ['An asynchronous job', trackerWith('assignment-stalls'), /│ - body\.assignee equals/],
  ['The API against the database', trackerWith('ids-as-text'), /│ - body\.items\[\*\]\.id/],
  ['Certificate expiry', secureSite, /│ - tls\.daysLeft/],
  ['Two users in a browser', startShop, /│ .*expectHidden/],
];
const moving = 'Moving from Postman or Hurl';

test('every recipe is run here', () => {
  expect(Object.keys(recipes)).toEqual([...manifests.map(([name]) => name), moving]);
});

test.for(manifests)('%s', async ([name, application, failure, files]) => {
  const cwd = folderWith({ ...filesOf(introduction), ...filesOf(recipes[name]), ...files });
  expect((await runOnBoth(cwd, application)).stderr).toMatch(failure);

  const headers = { authorization: `Bearer ${tracker.variables.TRACKER_TOKEN}` };
  const { items } = await (await fetch(`${tracker.url}/api/issues`, { headers })).json();
  expect(items, 'nothing is left beside the sample data').toHaveLength(6);
});

const collection = {
  info: { name: 'Tracker', schema: 'https://schema.getpostman.com/json/collection/v2.1.0/collection.json' },
  item: [
    {
      name: 'Search',
      request: { method: 'GET', url: '{{base}}/issues?q=export' },
      event: [
        { listen: 'test', script: { exec: ['pm.test("two", () => pm.expect(pm.response.json().total).to.eql(2));'] } },
      ],
    },
  ],
};

test.for(['postman', 'hurl'])(`${moving}: %s`, async (format) => {
  const cwd = folderWith({ ...filesOf(introduction), ...filesOf(recipes[moving]), 'tracker.json': collection });
  const [, command] = new RegExp(`^verdict (generate ${format} .*)\\nverdict run$`, 'm').exec(recipes[moving]);
  expect(await verdict(command.split(' '), { cwd })).toMatchObject({ code: 0 });
  expect((await runOnBoth(cwd, trackerWith('search-ignored'))).stderr).toMatch(/│ .*body\.total/);
});

test("the README's manifest runs in the tutorial's environment, and fails as the README shows", async () => {
  const cwd = folderWith({
    'verdict.yaml': blocksOf(read('README.md'), 'yaml')[0],
    'verdict.env.yaml': blocksOf(read('docs/tutorial.md'), 'yaml')[0],
  });
  const { stderr } = await runOnBoth(cwd, trackerWith('ids-as-text'));
  const untimed = (text) => text.replace(/ in [\d.]+ m?s/g, '');
  // The README cuts one long line short, with an ellipsis.
  for (const part of blocksOf(read('README.md'), 'text')[0].split(' …'))
    expect(untimed(stderr)).toContain(untimed(part));
});
