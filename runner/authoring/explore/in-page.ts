/** Functions that are sent to the page as source text. Each must stand alone: no imports, and no calls to another. */

/** A link, button or field that a user can interact with. */
export interface PageElement {
  /** The value of the marker attribute that `survey` gave it. */
  id: number;
  /** `clickable` has no role; its cursor or a listener tells that it takes clicks. */
  kind: 'link' | 'button' | 'input' | 'clickable';
  role?: string;
  name: string;
  /** Its label, caption, text and title, visible or not. */
  words: string;
  href?: string;
  /** Its markup suggests a side effect, such as `data-method` or a `danger` class. */
  isRisky: boolean;
  isDownload: boolean;
  /** It is visible, and does not open a new window. */
  isClickable: boolean;
  /** The index of its form. */
  form?: number;
  /** In a table of data: which table, and which column. */
  column?: string;
  /** It is in the site's navigation, so its name leads to the same place from every page. */
  isInMenu: boolean;
  type?: string;
  label?: string;
  placeholder?: string;
  testId?: string;
  /** CSS selectors that may find it, the most lasting first. */
  selectors: string[];
  /** Its tag and classes, which it shares with others of its sort. */
  look: string;
  /** Its markup says that it shows a menu, a panel or a dialog. */
  isOpener: boolean;
  isSelected: boolean;
  isInDialog: boolean;
  /** For an input that can be changed: what bounds its value, or a select's other option. */
  accepts?: { min?: string; maxLength?: number; option?: string; checked?: boolean };
}

export interface Survey {
  title: string;
  heading?: string;
  isHtml: boolean;
  forms: { name?: string; method: string; action: string }[];
  parts: PageElement[];
}

/** Lists the visible parts of the page, and gives each the attribute `mark`. */
export function survey({ mark, tables, dialogs }: { mark: string; tables: string; dialogs: string }): Survey {
  // An icon font's characters are private ones, and no name.
  const fold = (text?: string | null) => text?.replace(/[\s\p{Co}]+/gu, ' ').trim() || undefined;
  const everything = (root: ParentNode): Element[] =>
    [...root.querySelectorAll('*')].flatMap((element) =>
      element.shadowRoot ? [element, ...everything(element.shadowRoot)] : element,
    );
  const isShown = (element: Element) =>
    element.checkVisibility({ visibilityProperty: true }) && element.getBoundingClientRect().width > 0;
  const isLaidOut = (node: Node) => !(node instanceof Element) || getComputedStyle(node).display !== 'none';
  const textOf = (node: Node): string => {
    if (!(node instanceof Element)) return node instanceof Text ? node.data : '';
    if (node.matches('script, style, select, textarea, [aria-hidden=true], [hidden]')) return '';
    const text =
      node.getAttribute('aria-label') ??
      node.getAttribute('alt') ??
      [...node.childNodes].filter(isLaidOut).map(textOf).join('');
    return getComputedStyle(node).display === 'inline' ? text : ` ${text} `;
  };
  const labelOf = (element: Element) => {
    const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
    // A form's `labels` is its field of that name, if it has one.
    const labels = element instanceof HTMLFormElement ? [] : [...((element as HTMLInputElement).labels ?? [])];
    return (
      fold(ids.map((id) => document.getElementById(id)?.textContent ?? '').join(' ')) ??
      fold(element.getAttribute('aria-label')) ??
      fold(labels.map(textOf).join(' '))
    );
  };

  const nativeRoles = Object.entries({
    link: 'a[href]',
    button: 'button, input:is([type=submit], [type=button], [type=reset], [type=image])',
    checkbox: 'input[type=checkbox]',
    radio: 'input[type=radio]',
    searchbox: 'input[type=search]',
    spinbutton: 'input[type=number]',
    slider: 'input[type=range]',
    listbox: 'select[multiple]',
    combobox: 'select, input[list]',
    textbox: 'textarea, input',
  });
  const kindOf = (element: Element, role = ''): PageElement['kind'] | undefined => {
    if (element.matches('a[href]') || role === 'link') return 'link';
    if (/^(button|menuitem|tab)$/.test(role) || element.matches('summary')) return 'button';
    if (/^(checkbox|switch|radio|searchbox|spinbutton|slider|listbox|combobox|textbox)$/.test(role)) return 'input';
    const points = (candidate: Element | null) =>
      candidate !== null && getComputedStyle(candidate).cursor === 'pointer';
    // A container listens on behalf of what it holds.
    const listens =
      ((element as HTMLElement).onclick || window.verdictWatch?.listening.has(element)) &&
      !element.querySelector('a, button, input, ul, [role]') &&
      (element.textContent ?? '').length < 80;
    const isClickable =
      listens ||
      element.matches('[onclick], [aria-haspopup], [aria-expanded]') ||
      (points(element) && !points(element.parentElement));
    return isClickable &&
      !element.matches('html, body, label') &&
      !element.parentElement?.closest('a[href], button, summary, [role=button], [role=tab]')
      ? 'clickable'
      : undefined;
  };
  /** A field's content is its value and not its name, but a button or a drawn checkbox is named by what it shows. */
  const captionOf = (element: Element, kind: PageElement['kind'], role = '') => {
    if (kind === 'input' && !/^(checkbox|switch|radio)$/.test(role)) return undefined;
    if (!(element instanceof HTMLInputElement)) return fold(textOf(element));
    const byDefault = { submit: 'Submit', reset: 'Reset' }[element.type];
    return kind === 'input' ? undefined : (fold(element.value) ?? fold(element.alt) ?? byDefault);
  };
  const acceptsOf = (element: Element): PageElement['accepts'] => {
    if (element.matches(':disabled, [readonly], [aria-disabled=true], [aria-readonly=true]')) return undefined;
    const { min, maxLength, checked = element.ariaChecked === 'true' } = element as HTMLInputElement;
    const option = [...((element as HTMLSelectElement).options ?? [])].find(
      (one) => !one.selected && !one.disabled && one.value,
    );
    return { min, maxLength, checked, option: option?.value };
  };

  const isLasting = (word: string) => !/\d|active|selected|current|focus|hover|open|expanded|collapsed/i.test(word);
  const lookOf = (element: Element) =>
    [element.localName, ...[...element.classList].filter(isLasting).slice(0, 2).map(CSS.escape)].join('.');
  const selectorsOf = (element: Element) => {
    const by = (name: string) => {
      const value = element.getAttribute(name);
      return value && /^#?[^"\\\n#]+$/.test(value) && `${element.localName}[${name}="${value}"]`;
    };
    const idOf = ({ id }: Element) => typeof id === 'string' && id && !/\d/.test(id) && `#${CSS.escape(id)}`;
    const icon = element.querySelector('i[class], svg[class]');
    const own = lookOf(element) + (icon ? `:has(${lookOf(icon)})` : '');
    let scope = element.parentElement;
    while (scope && !idOf(scope)) scope = scope.parentElement;
    const href = element.matches('[href^="#"]') && by('href');
    return [by('name'), idOf(element), by('title'), href, scope && `${idOf(scope)} ${own}`, own].filter(
      (selector): selector is string => Boolean(selector),
    );
  };
  /** A link to a fragment that is neither a route nor a place on show works by script. */
  const addressOf = (element: Element) => {
    const written = element.getAttribute('href')?.trim() ?? '';
    if (!(element instanceof HTMLAnchorElement) || /^(javascript:.*)?$/i.test(written)) return undefined;
    if (!/^#(?!!?\/)/.test(written)) return element.href;
    const place = document.getElementById(written.slice(1));
    return place && isShown(place) ? element.href : undefined;
  };

  const all = everything(document);
  for (const element of all) element.removeAttribute(mark);
  const forms = all.filter(
    (element) => element.matches('form, [role=form], [role=search]:not(:has(form))') && isShown(element),
  );
  const grids = all.filter((element) => element.matches(tables));
  const parts: PageElement[] = [];
  for (const element of all) {
    const attribute = (name: string) => fold(element.getAttribute(name));
    const role = attribute('role') ?? nativeRoles.find(([, selector]) => element.matches(selector))?.[0];
    const kind = kindOf(element, role);
    const isOnShow = kind !== undefined && isShown(element);
    // A link in a closed menu still leads to a page.
    if (!kind || !(isOnShow || addressOf(element))) continue;
    const isNative = element.matches('input, select, textarea');
    const says = captionOf(element, kind, role);
    const cell = element.closest('td, th[scope=row], [role=cell], [role=gridcell]');
    const row = element.closest('tr, [role=row]');
    const table = grids.findLastIndex((grid) => grid.contains(element));
    const form = forms.findLastIndex((one) => one === (element as HTMLInputElement).form || one.contains(element));
    const attributes = [...element.attributes].map(({ name, value }) => `${name}=${value}`).join(' ');
    const classes = [element, ...element.querySelectorAll('[class]')].map((one) => one.getAttribute('class')).join(' ');
    element.setAttribute(mark, String(parts.length));
    parts.push({
      ...{ id: parts.length, kind, role, label: labelOf(element), placeholder: attribute('placeholder') },
      name: labelOf(element) ?? says ?? attribute('title') ?? attribute('placeholder') ?? '',
      words: [labelOf(element), says, fold(element.textContent), attribute('title')].join(' / '),
      href: addressOf(element),
      isRisky:
        /-method=(?!get)|hx-(post|put|patch|delete)=|confirm[=(]/i.test(attributes) ||
        /danger|destructive|delete|trash|(log|sign)-?out/i.test(classes),
      isDownload: element.hasAttribute('download'),
      isClickable: isOnShow && attribute('target') !== '_blank',
      form: form < 0 ? undefined : form,
      column:
        table < 0 || !row || row.closest('thead')
          ? undefined
          : `${table} ${cell ? [...row.children].indexOf(cell) : ''}`,
      isInMenu: element.closest('nav, header, footer, [role=navigation]') !== null,
      type: isNative
        ? (element as HTMLInputElement).type
        : (element as HTMLElement).isContentEditable
          ? 'editable'
          : undefined,
      testId: attribute('data-testid'),
      selectors: selectorsOf(element),
      look: lookOf(element),
      isOpener: element.matches(
        'summary, [role=tab], [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded], ' +
          ':is([data-toggle], [data-bs-toggle]):not([data-toggle=button], [data-bs-toggle=button])',
      ),
      isSelected: element.matches('[aria-selected=true], [aria-expanded=true], details[open] > summary'),
      isInDialog: element.closest(dialogs) !== null,
      accepts: kind === 'input' ? acceptsOf(element) : undefined,
    });
  }
  const heading = ['h1', 'h2, [role=heading]'].flatMap((selector) =>
    all.filter((element) => element.matches(selector) && isShown(element)),
  )[0];
  return {
    title: document.title,
    heading: heading && fold(textOf(heading)),
    isHtml: /html/.test(document.contentType),
    forms: forms.map((form) => ({
      name: labelOf(form),
      method: (form.getAttribute('method') ?? 'GET').toUpperCase(),
      action: URL.parse(form.getAttribute('action') ?? '', document.baseURI)?.href ?? '',
    })),
    parts,
  };
}

/** Whether a click would reach the first of these elements now. Playwright finds that out only by timing out. */
export function takesClick([element]: Element[]): boolean {
  if (!element || element.matches(':disabled, [aria-disabled=true]')) return false;
  element.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
  const root = element.getRootNode() as Document | ShadowRoot;
  return [...element.getClientRects()].some(({ x, y, width, height }) => {
    const hit = root.elementFromPoint(x + width / 2, y + height / 2);
    // What a component shows through a slot belongs to its host.
    return element.contains(hit) || (root instanceof ShadowRoot && root.host.contains(hit));
  });
}

/** Runs before the page's own scripts. Blocks form submission, and reports each attempt to the named binding. */
export function disarmForms(binding: string): void {
  const report = () => void (window as unknown as Record<string, () => unknown>)[binding]?.();
  for (const method of ['submit', 'requestSubmit'] as const) {
    const send = HTMLFormElement.prototype[method];
    HTMLFormElement.prototype[method] = function (...given: []) {
      return window.verdictMaySubmit ? send.apply(this, given) : report();
    };
  }
  const stop = (event: Event) => {
    if (window.verdictMaySubmit) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    report();
  };
  addEventListener('submit', stop, true);
}

export function allowForms(isAllowed: boolean): void {
  window.verdictMaySubmit = isAllowed;
}
