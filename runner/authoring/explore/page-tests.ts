import type { BrowserStep } from '../../../kinds/browser/steps.ts';
import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { expandTest } from '../../../manifest-schema/expand/plain-test.ts';
import { sha256 } from '../../../manifest-schema/hash.ts';
import type { WrittenTest } from '../../../manifest-schema/types.ts';
import { stringifyJson } from '../../values/json.ts';
import { disabled, requiringWrites } from '../safety/effects.ts';
import { hostsAndSecretsIn } from '../safety/portability.ts';
import { literal, slug } from '../safety/text.ts';
import type { Draft } from '../writer/drafts.ts';
import type { BrowserPool } from './browser-pool.ts';
import type { Crawl, Located, Visit } from './crawl.ts';

export const requirements = {
  pages: { title: 'Pages load' },
  navigation: { title: 'Links lead to their pages' },
  forms: { title: 'Forms are there, and take input' },
};

const samples: Record<string, string> = {
  ...{ text: 'sample', search: 'sample', textarea: 'sample', editable: 'sample', password: 'wrong-on-purpose' },
  ...{ email: 'sample@example.com', url: 'https://example.com/', tel: '5550100', number: '1' },
  ...{ date: '2030-01-15', time: '12:30', month: '2030-01', week: '2030-W03', 'datetime-local': '2030-01-15T12:30' },
};

/** A test that passed its trial run. `effect` is a request that the guard blocked; `serverError` is a 5xx. */
type Passed = Trial & { test: WrittenTest };
type Trial = { effect?: string; serverError?: string };

/** Writes the tests of a crawl. Each is tried in a fresh page under the guard, and only what passes there is kept. */
export class PageTests {
  readonly #formsSeen = new Set<string>();

  constructor(
    readonly crawl: Crawl,
    readonly pool: BrowserPool,
  ) {}

  /** Trials run concurrently, but are started and listed in crawl order, so that the output is stable. */
  async write(onTried: (path: string) => void): Promise<Draft[]> {
    const visits = this.crawl.visits.filter(({ page }) => !page.problem);
    const loads = await Promise.all(visits.map((visit) => this.#loadTest(visit)));
    const byPage = await Promise.all(
      visits.map(async (visit, index) => {
        if (!loads[index]) return [];
        const others = await Promise.all([...this.#linkTests(visit), ...this.#formTests(visit)]);
        onTried(visit.page.path);
        return [loads[index], ...others];
      }),
    );
    const keys = new Set<string>();
    return byPage.flat().flatMap((passed): Draft[] => {
      if (!passed) return [];
      const { key, spec } = passed.test;
      const test = { ...passed.test, key: keys.has(key) ? `${key}-${sha256(stringifyJson(spec)).slice(0, 6)}` : key };
      keys.add(key);
      const broken =
        passed.serverError &&
        `${this.pool.run.secrets.redact(passed.serverError)}: remove failedRequests once that is mended`;
      if (!passed.effect) return [broken ? { test, comment: broken } : { test }];
      const comment = `it could change data: the page sends ${this.pool.run.secrets.redact(passed.effect)}`;
      return [{ test: disabled(requiringWrites(test)), comment }];
    });
  }

  #loadTest(visit: Visit) {
    const { path } = visit.page;
    return this.#firstThatPasses(visit, 'pages', `page.${keyOfPath(path)}`, `${path} loads`, checksFor(visit));
  }

  #linkTests(visit: Visit) {
    return visit.exits.flatMap(({ path, name, element }) => {
      const destination = this.crawl.visits.find((other) => other.page.path === this.crawl.finalPaths.get(path));
      if (!destination || destination === visit) return [];
      const choices = checksFor(destination).map((steps): BrowserStep[] => [{ action: 'click', element }, ...steps]);
      const title = `"${name}" leads from ${visit.page.path} to ${destination.page.path}`;
      return this.#firstThatPasses(visit, 'navigation', `link.${keyOfPath(path)}`, title, choices);
    });
  }

  #formTests(visit: Visit) {
    const { page, controls } = visit;
    return [...page.forms.keys(), undefined].flatMap((form) => {
      const members = controls.filter(
        (control) => control.element && control.form === form && (form !== undefined || control.kind === 'input'),
      );
      const signature = stringifyJson(members.map(({ element }) => element));
      if (members.length === 0 || this.#formsSeen.has(signature)) return [];
      this.#formsSeen.add(signature);
      const title =
        form === undefined
          ? ''
          : (page.forms[form]?.name ?? members.findLast(({ kind }) => kind !== 'input')?.name ?? String(form + 1));
      const key = [keyOfPath(page.path), slug(title.toLowerCase()) || []].flat().join('.');
      const what = title ? `the form "${title}" on ${page.path}` : page.path;
      const present = members.flatMap(({ element }): BrowserStep[] =>
        element ? [{ action: 'expectVisible', element }] : [],
      );
      const entries = members.map(fillSteps).filter((steps) => steps.length > 0);
      return [
        this.#firstThatPasses(visit, 'forms', `form.${key}`, `The controls of ${what} are there`, [present]),
        this.#fieldsTest(visit, `fields.${key}`, `The fields of ${what} take input`, entries),
      ];
    });
  }

  async #fieldsTest(visit: Visit, key: string, name: string, entries: BrowserStep[][]): Promise<Passed | undefined> {
    const testOf = (some: BrowserStep[][]) =>
      some.length > 0 ? this.#firstThatPasses(visit, 'forms', key, name, [some.flat()]) : undefined;
    const whole = await testOf(entries);
    if (whole || entries.length < 2) return whole;
    // Some field autosaves, submits or rewrites its input. Try each alone, and keep those that pass.
    const alone = await Promise.all(entries.map((steps) => testOf([steps])));
    return testOf(entries.filter((_, index) => alone[index]));
  }

  async #firstThatPasses(
    { page }: Visit,
    requirement: keyof typeof requirements,
    key: string,
    name: string,
    choices: BrowserStep[][],
  ): Promise<Passed | undefined> {
    const { target, run } = this.pool;
    for (const choice of choices) {
      const steps = literal<BrowserStep[]>([{ action: 'open', path: page.path }, ...choice]);
      const spec = { target: target.name, steps };
      const test: WrittenTest = { key: `${target.name}.${key}`, requirement, name, kind: 'browser', spec };
      if (
        credentialIn(stringifyJson(test)) ||
        hostsAndSecretsIn(expandTest(test, run.environment.registry), run.secrets).length > 0
      )
        continue;
      const passed = await this.#try(steps);
      if (passed?.serverError)
        return { test: { ...test, spec: { target: target.name, failedRequests: 'record', steps } }, ...passed };
      if (passed) return { test, ...passed };
    }
    return undefined;
  }

  /** Undefined unless the steps pass, and typing has no effect. */
  async #try(steps: BrowserStep[]): Promise<Trial | undefined> {
    const actions = steps.filter(({ action }) => !/^(open|expect)/.test(action));
    if (!this.pool.spend(actions.length)) return undefined;
    return this.pool.withBrowser(async (browser) => {
      const session = await browser.open();
      try {
        browser.guard.stopped = [];
        if (await browser.perform(session, steps.slice(0, 1))) return undefined;
        const onLoad = browser.guard.stopped.length;
        if (await browser.perform(session, steps.slice(1))) return undefined;
        const types = actions.some(({ action }) => action !== 'click');
        // A field may save itself after a pause.
        if (types) await browser.run.cancellation.sleep(AUTOSAVE_MS);
        if (types && browser.guard.stopped.length > onLoad) return undefined;
        return { effect: browser.guard.stopped[0], serverError: await browser.serverError(session) };
      } finally {
        await session.close();
      }
    });
  }
}

const keyOfPath = (path: string) => slug(path) || 'home';

const AUTOSAVE_MS = 300;

/** Alternative checks that a page was reached, strongest first. A heading with a digit is likely data, so is not used. */
function checksFor({ page: { path, heading } }: Visit): BrowserStep[][] {
  const there: BrowserStep = {
    action: 'expectUrl',
    pattern: `${path.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}${path.includes('#') ? '' : '(#.*)?'}$`,
  };
  if (!heading || /\d/.test(heading)) return [[there]];
  return [[there, { action: 'expectVisible', element: { role: 'heading', name: heading, exact: true } }], [there]];
}

/** Steps that put a value into a field and read it back. */
function fillSteps({ element, accepts, type = '', role = '' }: Located): BrowserStep[] {
  if (!element || !accepts) return [];
  if (/^(checkbox|radio)$/.test(type || role)) {
    const checked = role === 'radio' || !accepts.checked;
    return [
      { action: 'check', element, checked },
      { action: 'expectValue', element, checked },
    ];
  }
  const { option, min, maxLength = -1 } = accepts;
  if (option)
    return [
      { action: 'select', element, value: option },
      { action: 'expectValue', element, value: option },
    ];
  const value = (min || samples[type])?.slice(0, maxLength > 0 ? maxLength : undefined);
  if (!value || !samples[type]) return [];
  return [
    { action: 'fill', element, value },
    type === 'editable' ? { action: 'expectText', element, text: value } : { action: 'expectValue', element, value },
  ];
}
