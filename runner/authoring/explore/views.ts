import type { Clickable, Clicks, View } from './clicks.ts';
import { titleOf } from './locators.ts';

const MOST_VIEWS = 18;
/** So that one long menu cannot crowd out the rest of the page. */
const MOST_IN_ONE_VIEW = 8;
const DEEPEST = 3;
/** After this many, more controls that look alike and have no role are taken for the items of a list. */
const MOST_ALIKE = 3;

const opening =
  /(…|\.\.\.)$|menu|\btabs?\b|dialog|about|help|settings|preferences|options|shortcuts|search|more|details/i;

/** Lower for what is more likely to open something, and less likely to do something. */
function orderOf(route: Clickable[]): number {
  const control = route.at(-1) as Clickable;
  if (control.isOpener) return route.length === 1 ? 0 : 1;
  if (opening.test(titleOf(control)) || opening.test(control.look)) return 2;
  return control.kind === 'clickable' ? 4 : 3;
}

/** Finds where the controls of each page lead, and the menus, tabs and dialogs that they open. */
export class Views {
  /** Where the controls of earlier pages led. */
  readonly #tried = new Map<string, URL | undefined>();
  readonly #signatures = new Set<string | undefined>();

  constructor(readonly report: (line: string) => void) {}

  async find(clicks: Clicks, controls: Clickable[]) {
    const views: View[] = [];
    const destinations = new Map<number, URL>();
    /** Where links and controls inside the views lead. */
    const further: URL[] = [];
    const alike = new Map<string, number>();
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
      const isItem = control.kind === 'clickable' && !control.isOpener && control.look.includes('.');
      if (isItem && (alike.get(control.look) ?? 0) >= MOST_ALIKE) continue;

      const { url, view, inside = [], signature } = (await clicks.try(route)) ?? {};
      if (!url) alike.set(control.look, (alike.get(control.look) ?? 0) + 1);
      else if (!isOnPage) further.push(url);
      else {
        destinations.set(control.id, url);
        this.#tried.set(keyOf(control), url);
      }
      // What a table's row opens is its data.
      if (!view || control.column !== undefined || views.length >= MOST_VIEWS || this.#signatures.has(signature))
        continue;
      this.#signatures.add(signature);
      views.push(view);
      this.report(`opened ${route.map(titleOf).join(' > ')}`);
      further.push(...inside.flatMap(({ href, isDownload }) => (!isDownload && URL.parse(href ?? '')) || []));
      const next = inside
        .filter((part): part is Clickable => Boolean(part.element) && !part.isSelected && part.form === undefined)
        // A dialog's buttons confirm something, and a declared menu's items are commands unless they say otherwise.
        .filter((part) => part.isOpener || !part.isInDialog)
        .map((part) => [...route, part])
        .filter((longer) => orderOf(longer) <= (isOnPage && !control.isOpener ? 3 : 2));
      if (route.length < DEEPEST)
        queue.push(...next.sort((a, b) => orderOf(a) - orderOf(b)).slice(0, MOST_IN_ONE_VIEW));
    }
    return { views, destinations, further };
  }
}
