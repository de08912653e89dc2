import { targetValue } from '../../../environments/target-values.ts';
import { type BrowserStep, definitionOf, elementOf } from '../../../kinds/browser/steps.ts';
import { hasPlaceholder, placeholdersIn } from '../../../manifest-schema/placeholders.ts';
import { asText, stringifyJson } from '../../values/json.ts';
import { forEachString } from '../../values/values.ts';
import { isAbout, type Note } from '../knowledge/notes.ts';
import { pathOf } from './addresses.ts';
import type { GuardedBrowser, Opening, Tab } from './guarded-browser.ts';
import { isShown, type Landmark, landmarksOf } from './landmarks.ts';

/** A page, once it has been opened and its gates passed. */
export interface Entry {
  opening: Opening;
  /** The steps of the notes that were performed on this page. */
  gate: BrowserStep[];
  /** What the page showed before them. */
  locked: Landmark[];
  fault?: string;
}

/** Opens pages, and gets past their gates by the steps of notes. */
export class Gates {
  readonly #notes: Note[];
  readonly #passed = new Set<Note>();
  /** With the reason. None is tried again, as wrong codes may lock an account. */
  readonly #failed = new Map<Note, string>();

  constructor(
    readonly browser: GuardedBrowser,
    notes: Note[],
  ) {
    this.#notes = notes.filter(({ steps }) => steps.length > 0);
    const { environment, secrets } = browser.run;
    forEachString(
      this.#notes.map(({ steps }) => steps),
      (text) => {
        for (const entry of placeholdersIn(text).map((one) => targetValue(one, environment)))
          if (entry?.secret) secrets.add(asText(entry.value));
      },
    );
  }

  /** A line for each note whose steps failed, or were never performed. */
  get warnings(): string[] {
    return this.#notes.flatMap((note) => {
      const failure = this.#failed.get(note);
      if (failure) return `${note.file}: its steps do not get past the gate of ${failure}`;
      if (this.#passed.has(note)) return [];
      return `${note.file}: its steps were not performed, as no page at ${note.path} showed what the first one needs`;
    });
  }

  /** A gate that stays shut is a fault, or tests of the locked page would replace those of what is behind. */
  async enter(tab: Tab, path: string, before: Opening): Promise<Entry> {
    const { browser } = this;
    const { page, traffic } = tab.session;
    const open: BrowserStep = { action: 'open', path };
    const entry: Entry = { opening: [...before, [open]], gate: [], locked: [] };
    entry.fault = await browser.load(tab, entry.opening);
    const load = traffic.currentLoad(page.mainFrame());
    const isRefused = load?.status === 401 || load?.status === 403;
    for (const note of entry.fault && !isRefused ? [] : this.#notes) {
      const paths = [path, pathOf(new URL(page.url()), browser) ?? path];
      if (!paths.some((one) => isAbout(note, one))) continue;
      if (entry.fault) await tab.drawing.finished();
      if (!(await this.#isThere(tab, note))) continue;
      if (entry.fault && load) {
        // A gate may answer with a refusal, which its tests must then expect.
        Object.assign(open, { status: load.status });
        Object.assign(load, { expected: true });
        entry.fault = undefined;
      }
      entry.locked.push(...(await landmarksOf(page, browser.run.secrets)));
      const failure = !this.#failed.has(note) && (await this.#pass(tab, note));
      if (failure) this.#failed.set(note, `${path}: ${failure}`);
      if (this.#failed.has(note)) return { ...entry, fault: `the steps of ${note.file} failed` };
      this.#passed.add(note);
      entry.opening.push(note.steps);
      entry.gate.push(...note.steps);
    }
    return entry;
  }

  /** A gate that has been passed, or is on only some of a glob's pages, does not show what the note starts with. */
  async #isThere(tab: Tab, { steps }: Note): Promise<boolean> {
    for (const step of steps) {
      if (step.action === 'expectHidden' || (await shows(tab, step)) !== false) return true;
      if (!step.optional) break;
    }
    return false;
  }

  /** Gives the reason if the gate is not passed. */
  async #pass(tab: Tab, { steps }: Note): Promise<string | undefined> {
    const { guard, run } = this.browser;
    guard.reset();
    const fault = await this.browser.load(tab, [steps], { isSignIn: true });
    const [blocked] = [...guard.stopped, ...guard.unprompted];
    const cause = blocked ? `; ${blocked} was blocked` : '';
    if (fault) return fault + cause;
    for (const step of steps) {
      const typed = String(definitionOf(step).sends?.(step)?.value ?? '');
      if (typed && !hasPlaceholder(typed) && run.secrets.spans(typed).some(([from, to]) => to - from === typed.length))
        return "it types a password that is written out; put that in the target's secrets, and write ${TARGET.KEY}";
    }
    // Without a check of the note's own, a refusal with the status 200 would be taken for the page behind.
    if (/assertion|wait/.test(definitionOf(steps.at(-1) as BrowserStep).role)) return undefined;
    for (const step of steps)
      if (hasPlaceholder(stringifyJson(step)) && (await shows(tab, step)))
        return `the page still asks for the value${cause}; if it should, or needs more time, end the steps with a check`;
    return undefined;
  }
}

/** Whether the page shows a step's element. Undefined if only performing the step can tell. */
async function shows({ session }: Tab, step: BrowserStep): Promise<boolean | undefined> {
  const element = elementOf(step);
  if (!element || step.frame || hasPlaceholder(stringifyJson(element))) return undefined;
  return isShown(session.page, element).catch(() => undefined);
}
