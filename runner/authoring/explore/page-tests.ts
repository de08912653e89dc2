import type { BrowserStep } from '../../../kinds/browser/steps.ts';
import type { HttpTarget } from '../../../kinds/http/target.ts';
import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { expandTest } from '../../../manifest-schema/expand/plain-test.ts';
import { sha256 } from '../../../manifest-schema/hash.ts';
import type { WrittenTest } from '../../../manifest-schema/types.ts';
import { stringifyJson } from '../../values/json.ts';
import { disabled, requiringWrites } from '../safety/effects.ts';
import { hostsAndSecretsIn } from '../safety/portability.ts';
import { escapeRegex, slug } from '../safety/text.ts';
import type { Draft } from '../writer/drafts.ts';
import type { BrowserPool } from './browser-pool.ts';
import type { Crawl, Located, Visit } from './crawl.ts';
import { asWritten } from './guarded-browser.ts';
import { titleOf } from './locators.ts';
import { expectVisible, type Plan, type Proven, prove } from './trials.ts';

export const requirements = {
  pages: { title: 'Pages load' },
  navigation: { title: 'Links lead to their pages' },
  views: { title: 'Menus, tabs and dialogs open' },
  forms: { title: 'Forms are there, and take input' },
};

const samples: Record<string, string> = {
  ...{ text: 'sample', search: 'sample', textarea: 'sample', editable: 'sample', password: 'wrong-on-purpose' },
  ...{ email: 'sample@example.com', url: 'https://example.com/', tel: '5550100', number: '1' },
  ...{ date: '2030-01-15', time: '12:30', month: '2030-01', week: '2030-W03', 'datetime-local': '2030-01-15T12:30' },
};

/** The time that a large application gets to draw itself, and then for each step. A run loads several at once. */
const heavy = { readyMs: 30_000, stepTimeoutMs: 15_000 };

type Passed = Proven & { test: WrittenTest };
type Head = { requirement: keyof typeof requirements; key: string; name: string };

/** Writes the tests of a crawl. Only one that passes under the guard, and fails its control runs, is kept. */
export class PageTests {
  /** A line for each test that was not kept, with the reason. */
  readonly leftOut: string[] = [];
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
        const others = await Promise.all([
          ...this.#linkTests(visit),
          ...this.#viewTests(visit),
          ...this.#formTests(visit),
        ]);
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
    const head: Head = { requirement: 'pages', key: `page.${keyOfPath(path)}`, name: `${path} loads` };
    if (showsSomething(visit)) return this.#test(visit, head, { steps: isAt(visit), shows: visit.appearance?.shows });
    this.leftOut.push(`${this.pool.target.name}.${head.key}: the page shows nothing that a test could expect again`);
    return undefined;
  }

  #linkTests(visit: Visit) {
    return visit.exits.flatMap(({ path, name, element }) => {
      const to = this.crawl.visits.find((other) => other.page.path === this.crawl.finalPaths.get(path));
      if (!to || to === visit || !showsSomething(to)) return [];
      const title = `"${name}" leads from ${visit.page.path} to ${to.page.path}`;
      const steps: BrowserStep[] = [
        { action: 'click', element },
        ...(to.page.gate ?? []),
        ...untilDrawn(to),
        ...isAt(to),
      ];
      const drawsItself = [visit, to].some(({ appearance }) => appearance?.drawsItself);
      const head: Head = { requirement: 'navigation', key: `link.${keyOfPath(path)}`, name: title };
      return this.#test(visit, head, { steps, shows: to.appearance?.shows, drawsItself });
    });
  }

  #viewTests(visit: Visit) {
    return visit.views.map(({ clicks, shows }) => {
      const titles = clicks.map(titleOf);
      const key = ['view', keyOfPath(visit.page.path), ...titles.map((title) => slug(title.toLowerCase()) || 'icon')];
      const name = `"${titles.join(' > ')}" opens on ${visit.page.path}`;
      const steps = clicks.map(({ element }): BrowserStep => ({ action: 'click', element }));
      return this.#test(visit, { requirement: 'views', key: key.join('.'), name }, { steps, shows, isRevealing: true });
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
      const present = members.flatMap(({ element }) => (element ? expectVisible(element) : []));
      const entries = members.map(fillSteps).filter((steps) => steps.length > 0);
      return [
        this.#test(
          visit,
          { requirement: 'forms', key: `form.${key}`, name: `The controls of ${what} are there` },
          { steps: present },
        ),
        this.#fieldsTest(visit, `fields.${key}`, `The fields of ${what} take input`, entries),
      ];
    });
  }

  async #fieldsTest(visit: Visit, key: string, name: string, entries: BrowserStep[][]): Promise<Passed | undefined> {
    const testOf = (some: BrowserStep[][], isFinal = false) =>
      some.length > 0
        ? this.#test(visit, { requirement: 'forms', key, name }, { steps: some.flat() }, isFinal)
        : undefined;
    const whole = await testOf(entries, entries.length < 2);
    if (whole || entries.length < 2) return whole;
    // Some field autosaves, submits or rewrites its input. Try each alone, and keep those that pass.
    const alone = await Promise.all(entries.map((steps) => testOf([steps])));
    return testOf(
      entries.filter((_, index) => alone[index]),
      true,
    );
  }

  async #test(visit: Visit, head: Head, part: Partial<Plan>, isFinal = true): Promise<Passed | undefined> {
    const { target, run } = this.pool;
    const { appearance, welcome } = visit;
    const opening = visit.opening.flat();
    const key = `${target.name}.${head.key}`;
    const ownTimeoutMs = (target as HttpTarget).stepTimeoutMs;
    const stepTimeoutMs = appearance?.isHeavy && !ownTimeoutMs ? heavy.stepTimeoutMs : undefined;
    const plan: Plan = {
      ...{ opening, drawsItself: appearance?.drawsItself ?? false, ...part },
      steps: [...untilDrawn(visit), ...welcome, ...(part.steps ?? [])],
      stepTimeoutMs: stepTimeoutMs ?? ownTimeoutMs,
    };
    const testOf = ({ steps, effect, serverError }: Proven): WrittenTest => {
      const spec = {
        target: target.name,
        ...(!effect && { blockWrites: true }),
        ...(stepTimeoutMs && { stepTimeoutMs }),
        ...(serverError && { failedRequests: 'record' }),
        steps: asWritten([...opening, ...steps]),
      };
      return { key, requirement: head.requirement, name: head.name, kind: 'browser', spec };
    };
    const isPortable = (test: WrittenTest) =>
      !credentialIn(stringifyJson(test)) &&
      hostsAndSecretsIn(expandTest(test, run.environment.registry), run.secrets).length === 0;
    const leaveOut = (reason: string) => void (isFinal && this.leftOut.push(`${key}: ${reason}`));
    if (!isPortable(testOf(plan))) return leaveOut('it would hold a secret');
    plan.shows &&= plan.shows.filter((element) => isPortable(testOf({ steps: [expectVisible(element)] })));
    if (part.shows?.length && !plan.shows?.length && (part.isRevealing || !appearance?.ready))
      return leaveOut('all that it could expect holds a secret');

    const proven = await prove(plan, this.pool);
    return typeof proven === 'string' ? leaveOut(proven) : { ...proven, test: testOf(proven) };
  }
}

const keyOfPath = (path: string) => slug(path) || 'home';

const showsSomething = ({ appearance }: Visit) => Boolean(appearance?.ready ?? appearance?.shows[0]);

const withTime = (step: BrowserStep, { appearance }: Visit): BrowserStep =>
  appearance?.isHeavy ? { ...step, timeoutMs: heavy.readyMs } : step;

const untilDrawn = (visit: Visit) =>
  visit.appearance?.ready ? [withTime(expectVisible(visit.appearance.ready), visit)] : [];

/** The path must not be in a query, as it is in `/sign-in?next=/orders`. */
function isAt({ endsAt: path }: Visit): BrowserStep[] {
  if (!path) return [];
  return [
    {
      action: 'expectUrl',
      pattern: `^[^?#]*${escapeRegex(path)}${path.includes('#') ? '' : '(#.*)?'}$`,
    },
  ];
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
