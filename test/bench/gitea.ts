/** Searches on the pages of a real Gitea, written for Verdict and for Playwright Test. */
import { startGitea } from '../support/gitea.ts';
import { verdict, write } from './measure.ts';
import { playwrightTest } from './suites.ts';

const REPOSITORIES = 24;

const nameOf = (id) => `project-${String(id % REPOSITORIES).padStart(2, '0')}`;

/** A new Gitea with public repositories to search for. */
export async function searchableGitea(program) {
  const gitea = await startGitea(program);
  for (let id = 0; id < REPOSITORIES; id++) await gitea.api('POST', 'user/repos', { name: nameOf(id) });
  return gitea;
}

export const giteaSuites = (url, tools) => ({
  verdict(all) {
    const tests = all.map(
      ({ id, expected }) => `  - key: search.${id}
    requirement: SEARCH
    name: Search ${id} finds its repository
    kind: browser
    spec:
      steps:
        - action: open
          path: /explore/repos
        - action: fill
          element:
            placeholder: Search repos
          value: ${nameOf(id)}
        - action: press
          key: Enter
        - action: expectUrl
          contains: q=${nameOf(id)}
        - action: expectText
          element: .flex-list
          text: ${nameOf(expected)}
        - action: expectCount
          element: .flex-item
          count: 1
`,
    );
    const environment = write('gitea.env.yaml', { name: 'gitea', targets: { app: { type: 'http', url } } });
    return verdict('run', write('gitea.yaml', `project: bench\ntests:\n${tests.join('')}`), '--env', environment);
  },

  playwright(all) {
    const tests = all.map(
      ({ id, expected }) => `test('Search ${id} finds its repository', async ({ page }) => {
  await page.goto('${url}/explore/repos');
  await page.getByPlaceholder('Search repos').fill('${nameOf(id)}');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/q=${nameOf(id)}/);
  await expect(page.locator('.flex-list')).toContainText('${nameOf(expected)}');
  await expect(page.locator('.flex-item')).toHaveCount(1);
});`,
    );
    return playwrightTest(tests, tools);
  },
});
