import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { sha256 } from '../../../manifest-schema/hash.ts';
import type { BrowserStep, Test } from '../../../manifest-schema/types.ts';
import { stringifyJson } from '../../../manifest-schema/values/json.ts';
import { disabled, requiringWrites } from '../safety/effects.ts';
import { hostsAndSecretsIn } from '../safety/portability.ts';
import { literal, slug } from '../safety/text.ts';
import type { Draft } from '../writer/drafts.ts';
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

/** Writes the tests of a crawl. Each is tried in a fresh page under the guard, and only what passes there is kept. */
export class PageTests {
  readonly drafts: Draft[] = [];
  readonly #keys = new Set<string>();
  readonly #formsSeen = new Set<string>();

  constructor(readonly crawl: Crawl) {}

  async writeFor(visit: Visit): Promise<void> {
    const { page, exits, controls } = visit;
    const open: BrowserStep = { action: 'open', path: page.path };
    const place = slug(page.path) || 'home';
    const add = (requirement: keyof typeof requirements, key: string, name: string, ...choices: BrowserStep[][]) =>
      this.#addFirstThatPasses(
        requirement,
        key,
        name,
        choices.map((steps) => [open, ...steps]),
      );

    if (!(await add('pages', `page.${place}`, `${page.path} loads`, ...arrivalAt(visit)))) return;
    for (const { path, name, element } of exits) {
      const destination = this.crawl.visits.find((other) => other.page.path === this.crawl.arrivals.get(path));
      if (!destination || destination === visit) continue;
      const choices = arrivalAt(destination).map((steps): BrowserStep[] => [{ action: 'click', element }, ...steps]);
      await add(
        'navigation',
        `link.${slug(path) || 'home'}`,
        `"${name}" leads from ${page.path} to ${destination.page.path}`,
        ...choices,
      );
    }

    for (const form of [...page.forms.keys(), undefined]) {
      const members = controls.filter(
        (control) => control.element && control.form === form && (form !== undefined || control.kind === 'input'),
      );
      const signature = stringifyJson(members.map(({ element }) => element));
      if (members.length === 0 || this.#formsSeen.has(signature)) continue;
      this.#formsSeen.add(signature);
      const title =
        form === undefined
          ? ''
          : (page.forms[form]?.name ?? members.findLast(({ kind }) => kind !== 'input')?.name ?? String(form + 1));
      const [key, what] = [
        [place, slug(title.toLowerCase()) || []].flat().join('.'),
        title ? `the form "${title}" on ${page.path}` : page.path,
      ];
      const present = members.flatMap(({ element }): BrowserStep[] =>
        element ? [{ action: 'expectVisible', element }] : [],
      );
      await add('forms', `form.${key}`, `The controls of ${what} are there`, present);

      const entries = members.map(entryInto).filter((steps) => steps.length > 0);
      const name = `The fields of ${what} take input`;
      if (entries.length === 0 || (await add('forms', `fields.${key}`, name, entries.flat()))) continue;
      // One of them saves or submits as it changes, or rewrites what is typed.
      const harmless: BrowserStep[] = [];
      for (const steps of entries.length > 1 ? entries : [])
        if (await this.#try([open, ...steps])) harmless.push(...steps);
      if (harmless.length > 0) await add('forms', `fields.${key}`, name, harmless);
    }
  }

  async #addFirstThatPasses(
    requirement: string,
    wanted: string,
    name: string,
    choices: BrowserStep[][],
  ): Promise<boolean> {
    const { target, run } = this.crawl.browser;
    const key = `${target.name}.${wanted}${this.#keys.has(wanted) ? `-${sha256(stringifyJson(choices)).slice(0, 6)}` : ''}`;
    for (const steps of choices) {
      const test: Test = {
        key,
        requirement,
        name,
        kind: 'browser',
        spec: { target: target.name, steps: literal(steps) },
      };
      if (credentialIn(stringifyJson(test)) || hostsAndSecretsIn(test, run.secrets).length > 0) continue;
      const passed = await this.#try(steps);
      if (!passed) continue;
      this.#keys.add(wanted);
      const { effect } = passed;
      this.drafts.push(
        effect
          ? {
              test: disabled(requiringWrites(test)),
              comment: `it could change data: the page sends ${run.secrets.redact(effect)}`,
            }
          : { test },
      );
      return true;
    }
    return false;
  }

  /** Undefined unless the steps pass, and typing has no effect. `effect` is what loading a page would have sent. */
  async #try(steps: BrowserStep[]): Promise<{ effect?: string } | undefined> {
    const { browser } = this.crawl;
    const actions = steps.filter(({ action }) => !/^(open|expect)/.test(action));
    if (!browser.spend(actions.length)) return undefined;
    const session = await browser.open();
    try {
      browser.guard.stopped = [];
      if (await browser.perform(session, literal(steps.slice(0, 1)))) return undefined;
      const onLoad = browser.guard.stopped.length;
      if (await browser.perform(session, literal(steps.slice(1)))) return undefined;
      const types = actions.some(({ action }) => action !== 'click');
      // A field may save itself after a pause.
      if (types) await browser.run.cancellation.sleep(AUTOSAVE_MS);
      return types && browser.guard.stopped.length > onLoad ? undefined : { effect: browser.guard.stopped[0] };
    } finally {
      await session.close();
    }
  }
}

const AUTOSAVE_MS = 300;

/** The ways to tell that a page has been reached, the most telling first. A heading with a number in it is likely data. */
function arrivalAt({ page: { path, heading } }: Visit): BrowserStep[][] {
  const there: BrowserStep = {
    action: 'expectUrl',
    pattern: `${path.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}${path.includes('#') ? '' : '(#.*)?'}$`,
  };
  if (!heading || /\d/.test(heading)) return [[there]];
  return [[there, { action: 'expectVisible', element: { role: 'heading', name: heading, exact: true } }], [there]];
}

/** Steps that put a value into a field and read it back. */
function entryInto({ element, accepts, type = '', role = '' }: Located): BrowserStep[] {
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
