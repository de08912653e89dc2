import type { Clickable, Clicks, View } from './clicks.ts';
import { titleOf } from './locators.ts';

const MOST_VIEWS = 18;
/** So that one long menu cannot crowd out the rest of the page. */
const MOST_IN_ONE_VIEW = 8;
const DEEPEST = 3;
/** After this many items of a list have opened nothing, the rest are not tried. */
const MOST_MISSES = 3;

const opening =
  /(…|\.\.\.)$|menu|\btabs?\b|dialog|about|help|settings|preferences|options|shortcuts|search|more|details|import|export|manage/i;
/** What these show is not the same twice. */
const renewing = /refresh|reload|random|shuffle/i;

/** Lower for what is more likely to open something, and less likely to do something. */
function orderOf(route: Clickable[]): number {
  const control = route.at(-1) as Clickable;
  if (control.isOpener) return route.length === 1 ? 0 : 1;
  const isHinted = opening.test(titleOf(control)) || (route.length === 1 && opening.test(control.look));
  return (isHinted ? 2 : 3) + (control.kind === 'clickable' ? 0.9 : 0);
}

/** What a control is one of many in: the view that holds it, or controls that have no role and look alike. */
function listOf(route: Clickable[]): unknown {
  const { kind, look } = route.at(-1) as Clickable;
  if (orderOf(route) <= 2) return undefined;
  return route.at(-2) ?? (kind === 'clickable' && look.includes('.') ? look : undefined);
}

/** Finds where the controls of each page lead, and the menus, tabs and dialogs that they open. */
export class Views {
  /** Where the controls of earlier pages led. */
  readonly #tried = new Map<string, URL | undefined>();
  /** What the views so far show. Another way to one of them is no new view. */
  readonly #shown = new Set<string>();

  constructor(readonly report: (line: string) => void) {}

  async find(clicks: Clicks, controls: Clickable[]) {
    const views: View[] = [];
    const destinations = new Map<number, URL>();
    /** Where links and controls inside the views lead. */
    const further: URL[] = [];
    const misses = new Map<unknown, number>();
    const keyOf = ({ element }: Clickable) => JSON.stringify(element);
    // An application that is one page under many addresses has the same controls on each.
    const isSamePage =
      controls.length > 10 && controls.filter((one) => this.#tried.has(keyOf(one))).length > controls.length * 0.8;
    const queue: Clickable[][] = [];
    for (const control of controls) {
      const isKnown = (control.isInMenu || isSamePage) && this.#tried.has(keyOf(control));
      const url = isKnown && this.#tried.get(keyOf(control));
      if (url) destinations.set(control.id, url);
      if (!isKnown && !control.isSelected) queue.push([control]);
    }

    while (queue.length > 0) {
      // What one view has already given counts against the rest of it, so that the tests spread over the page.
      const turnOf = (route: Clickable[]) =>
        orderOf(route) + views.filter(({ clicks }) => clicks.length > 1 && clicks[0] === route[0]).length * 0.6;
      const route = queue.sort((a, b) => turnOf(a) - turnOf(b)).shift() as Clickable[];
      const control = route.at(-1) as Clickable;
      const isOnPage = route.length === 1;
      if (isOnPage) this.#tried.set(keyOf(control), undefined);
      // With enough views, only what may lead to another page is left to try.
      if (views.length >= MOST_VIEWS && (!isOnPage || control.isOpener || !control.name)) continue;
      const list = listOf(route);
      if (list && (misses.get(list) ?? 0) >= MOST_MISSES) continue;

      const { url, view, inside = [] } = (await clicks.try(route)) ?? {};
      if (!url && !view) misses.set(list, (misses.get(list) ?? 0) + 1);
      if (url && !isOnPage) further.push(url);
      else if (url) {
        destinations.set(control.id, url);
        this.#tried.set(keyOf(control), url);
      }
      // What a table's row opens is its data.
      if (!view || control.column !== undefined || views.length >= MOST_VIEWS) continue;
      const shown = view.shows.map((element) => JSON.stringify(element));
      if (shown.every((one) => this.#shown.has(one)) || renewing.test(titleOf(control))) continue;
      for (const one of shown) this.#shown.add(one);
      views.push(view);
      this.report(`opened ${route.map(titleOf).join(' > ')}`);
      further.push(...inside.flatMap(({ href, isDownload }) => (!isDownload && URL.parse(href ?? '')) || []));
      const next = inside
        .filter((part): part is Clickable => Boolean(part.element) && !part.isSelected && part.form === undefined)
        // A dialog's buttons confirm something, and a declared menu's items are commands unless they say otherwise.
        .filter((part) => part.isOpener || !part.isInDialog)
        .map((part) => [...route, part])
        .filter((longer) => orderOf(longer) <= (isOnPage && !control.isOpener ? 4 : 2));
      if (route.length < DEEPEST)
        queue.push(...next.sort((a, b) => orderOf(a) - orderOf(b)).slice(0, MOST_IN_ONE_VIEW));
    }
    return { views, destinations, further };
  }
}
