/** Functions that watch a page draw itself. Like those of `in-page.ts`, each is sent as source and must stand alone. */
import type { Clipping } from '../../../kinds/browser/clipping.ts';

declare global {
  interface Window {
    /** True during the steps of a note. */
    verdictMaySubmit?: boolean;
    verdictWatch?: {
      /** Elements that were given a listener for clicks. */
      listening: WeakSet<object>;
      /** For each node that was added, how many changes came before. */
      arrivals: WeakMap<Node, number>;
      /** The timers that have yet to fire, with their delays. */
      timers: Map<unknown, number>;
      /** How often each timer was set. One that is set again and again is a loop, and nothing to wait for. */
      repeats: Map<string, number>;
    };
  }
}

/** Runs before the page's own scripts. */
export function watchPage(): void {
  const [listening, arrivals, timers, repeats] = [new WeakSet(), new WeakMap(), new Map(), new Map()];
  window.verdictWatch = { listening, arrivals, timers, repeats };

  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (...given) {
    if (this instanceof Element && /^(click|mousedown|pointerdown)$/.test(given[0])) listening.add(this);
    listen.apply(this, given);
  };

  let changes = 0;
  new MutationObserver((records) => {
    for (const { addedNodes } of records) for (const node of addedNodes) arrivals.set(node, changes);
    // What the parser adds comes at once, however the network cuts it up.
    if (document.readyState !== 'loading') changes++;
  }).observe(document, { childList: true, subtree: true });

  const { setTimeout: set, clearTimeout: clear } = window;
  Object.assign(window, {
    setTimeout(work: TimerHandler, ms = 0, ...rest: unknown[]) {
      const id = set(work, ms, ...rest);
      const sort = `${ms} ${String(work).slice(0, 200)}`;
      repeats.set(sort, (repeats.get(sort) ?? 0) + 1);
      if (repeats.get(sort) > 2) return id;
      timers.set(id, Number(ms));
      set(() => timers.delete(id), ms);
      return id;
    },
    clearTimeout(id?: number) {
      timers.delete(id);
      clear(id);
    },
  });
}

/** Before a click: the timers that are running are none of its doing. */
export function forgetTimers(): void {
  window.verdictWatch?.timers.clear();
  window.verdictWatch?.repeats.clear();
}

/** What the page shows and what it waits for, once it has drawn a frame. */
export async function progress(longestTimerMs: number) {
  await new Promise((drawn) => requestAnimationFrame(() => requestIdleCallback(drawn, { timeout: 200 })));
  // biome-ignore lint/performance/useDomNodeTextContent: only what is drawn counts
  const text = document.body?.innerText ?? '';
  const signs = document.querySelectorAll(
    '[aria-busy=true], progress:not([value]), [role=progressbar]:not([aria-valuenow]), ' +
      '[class*=spinner i], [class*=skeleton i], [id*=splash i], [id*=loading i]',
  );
  const spinners = [...signs].filter(
    (sign) => sign.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && sign.clientHeight > 0,
  );
  const isMoving = document
    .getAnimations()
    .some(({ playState, effect }) => playState === 'running' && Number(effect?.getComputedTiming().endTime) < 2000);
  const delays = [...(window.verdictWatch?.timers.values() ?? [])];
  return {
    // Without digits, so that a clock is no change.
    picture: `${document.getElementsByTagName('*').length} ${text.replace(/\d+/g, '')}`,
    isWaiting: isMoving || document.readyState !== 'complete' || delays.some((ms) => ms <= longestTimerMs),
    loadingSigns: spinners.length + (text.match(/^\s*(loading|please wait)\b.{0,30}$/gim)?.length ?? 0),
  };
}

/** Something that a page shows: a text, a field's placeholder, a control's label, or the rows of a table. */
export interface Sight {
  text: string;
  sort: 'heading' | 'control' | 'link' | 'text' | 'placeholder' | 'label' | 'rows';
  role?: string;
  /** Higher for what was drawn later. */
  arrival: number;
  /** It is in a menu, a dialog or a tab's panel. */
  isInView: boolean;
}

/** Leaves out what comes and goes by itself, and the data in tables. */
export function sights({ rows, dialogs }: { rows: string; dialogs: string }, { isOnScreen }: Clipping): Sight[] {
  const passing = `time, relative-time, textarea, select, kbd, [aria-hidden=true], [role=alert], [role=log], [role=timer],
    [role=marquee], [role=tooltip], [class*=tooltip i], [class*=toast i]`;
  const roles = Object.entries({
    heading: 'h1, h2, h3, h4, h5, h6, [role=heading]',
    tab: '[role=tab]',
    menuitem: '[role=menuitem]',
    button: 'button, [role=button]',
    link: 'a[href]',
  });
  const found: Sight[] = [];
  const add = (node: Element | Text, element: Element, sort: Sight['sort'], text: string, role?: string) => {
    if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) || !isOnScreen(node)) return;
    let arrival = 0;
    for (let above: Node | null = node; above; above = above.parentNode ?? (above as ShadowRoot).host)
      arrival = Math.max(arrival, window.verdictWatch?.arrivals.get(above) ?? 0);
    const isInView = element.closest(`${dialogs}, [role=menu], [role=tabpanel]`) !== null;
    found.push({ text: text.replace(/[\s\p{Co}]+/gu, ' ').trim(), sort, role, arrival, isInView });
  };
  const visit = (element: Element) => {
    if (element.matches(rows)) return add(element, element, 'rows', '');
    if (element.matches(passing) && !element.matches('body, a, button')) return;
    const role = roles.find(([, selector]) => element.closest(selector))?.[0];
    const [placeholder, label] = ['placeholder', 'aria-label'].map((name) => element.getAttribute(name));
    if (placeholder) add(element, element, 'placeholder', placeholder);
    else if (label && element.matches('button, input, [role=button], [role=tab]'))
      add(element, element, 'label', label);
    const [longest] = [...element.childNodes]
      .filter((node): node is Text => node instanceof Text && /[\p{L}\d]/u.test(node.data))
      .sort((a, b) => b.data.trim().length - a.data.trim().length);
    const sort = role === 'heading' || role === 'link' ? role : role ? 'control' : 'text';
    if (longest) add(longest, element, sort, longest.data, role);
    for (const child of [...(element.shadowRoot?.children ?? []), ...element.children]) visit(child);
  };
  if (document.body) visit(document.body);
  return found;
}
