import type { ElementQuery } from '../../../kinds/browser/element-format.ts';
import type { Entry } from './gates.ts';
import type { GuardedBrowser, Opening, Tab } from './guarded-browser.ts';
import { belongsToApplication, bestFirst, elementsFor, type Landmark, landmarksOf, without } from './landmarks.ts';

/** How a test knows a page. */
export interface Appearance {
  /** Whether it shows less when its scripts and data requests fail. */
  drawsItself: boolean;
  /** Whether it may need more than a step's usual time. */
  isHeavy: boolean;
  /** Something that the page draws late, or shows only behind its gate. */
  ready?: ElementQuery;
  /** What else it shows. */
  shows: ElementQuery[];
}

const HEAVY_SCRIPT_BYTES = 300_000;
const HEAVY_DRAWING_MS = 2500;

/** Compares a page with itself: loaded a second time, and loaded without its scripts and data. */
export class Appearances {
  /** What earlier pages showed, such as the site's menu. It says little about the next page. */
  readonly #common: Landmark[] = [];

  constructor(readonly browser: GuardedBrowser) {}

  async of({ session: { page }, drawing }: Tab, { opening, locked }: Entry, isRecord: boolean): Promise<Appearance> {
    const all = await landmarksOf(page, this.browser.run.secrets);
    const again = await this.#reloaded(opening);
    // On a record's page, all but the controls is data.
    const lasting = without(all, without(all, again)).filter(
      (landmark) => !isRecord || (belongsToApplication(landmark) && landmark.sort !== 'heading'),
    );
    const broken = await this.#reloaded(opening, 'scripts');
    const drawn = without(lasting, broken);
    const latest = drawn.toSorted((a, b) => b.arrival - a.arrival);
    // Every test waits for `ready`, so none can pass while the gate stays shut.
    const unlocked = locked.length > 0 ? bestFirst(without(lasting, locked)) : [];
    const late = [...latest.filter(belongsToApplication), ...latest];
    const lateAndUnlocked = late.filter((landmark) => unlocked.includes(landmark));
    const [ready] = await elementsFor(page, [...lateAndUnlocked, ...unlocked, ...late].slice(0, 6), 3);

    const own = without(lasting, [...this.#common, ...locked]);
    this.#common.push(...own);
    const best = await elementsFor(page, [...bestFirst(own), ...bestFirst(without(lasting, own))], 3);
    // What came last is what the page's data brought.
    const last = await elementsFor(
      page,
      latest.filter(({ isWhole }) => isWhole || latest.length < 4),
      1,
    );
    const shows = new Map([...best, ...last].map((element) => [JSON.stringify(element), element]));
    shows.delete(JSON.stringify(ready));
    const drawsItself = drawn.length > 0 || (all.length > broken.length && !isRecord);
    const isHeavy = drawing.scriptBytes > HEAVY_SCRIPT_BYTES || drawing.changedAfterMs > HEAVY_DRAWING_MS;
    return { drawsItself, isHeavy: drawsItself && isHeavy, ready, shows: [...shows.values()] };
  }

  #reloaded(opening: Opening, breakage?: 'scripts'): Promise<Landmark[]> {
    const { browser } = this;
    return browser.inTab(breakage, async (tab) =>
      (await browser.load(tab, opening)) ? [] : landmarksOf(tab.session.page, browser.run.secrets),
    );
  }
}
