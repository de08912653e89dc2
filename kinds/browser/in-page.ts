/** Functions that are sent to the page as source text. Each must stand alone: no imports, and no calls to another. */
import type { Clipping } from './clipping.ts';

/**
 * The text that a person can see in each element, or in the whole document. Unlike `innerText` it enters shadow trees,
 * leaves out what is transparent or clipped, and keeps the case as written, so that a secret is still recognised.
 */
export function visibleTexts(elements: Node[] | null, { isOnScreen }: Clipping): string[] {
  const conceals = (style: CSSStyleDeclaration) =>
    style.display === 'none' || style.opacity === '0' || style.contentVisibility === 'hidden';

  function contentOf(element: Element): Iterable<Node | string> {
    if (element instanceof HTMLInputElement) return /^(button|submit|reset)$/.test(element.type) ? [element.value] : [];
    if (element instanceof HTMLSelectElement) {
      const isList = element.multiple || element.size > 1;
      return [...(isList ? element.options : element.selectedOptions)].map((option) => `\n${option.label}\n`);
    }
    if (element instanceof HTMLDetailsElement && !element.open) return element.querySelectorAll(':scope > summary');
    if (element instanceof HTMLSlotElement && element.assignedNodes().length > 0) return element.assignedNodes();
    if (element.matches('textarea, iframe, noscript, canvas, video, audio, script, style, title, desc, defs'))
      return [];
    return (element.shadowRoot ?? element).childNodes;
  }

  function textOf(element: Element): string {
    const style = getComputedStyle(element);
    if (conceals(style)) return '';
    const isShown = style.visibility === 'visible' && style.fontSize !== '0px';
    // An option's text has no box of its own.
    const isOption = element instanceof HTMLOptionElement;
    let text = '';
    for (const part of contentOf(element)) {
      if (part instanceof Element) text += textOf(part);
      else if (isShown && typeof part === 'string') text += isOnScreen(element) ? part : '';
      else if (isShown && part instanceof Text && (part.data.trim() === '' || isOption || isOnScreen(part)))
        text += part.data.replace(/[^\S\ufeff]+/g, ' ');
    }
    const isInline = /^(inline|contents|ruby)/.test(style.display) && element.localName !== 'br';
    return isInline ? text : `\n${text}\n`;
  }

  function isConcealedFromAbove(element: Element): boolean {
    const parent = element.assignedSlot ?? element.parentElement ?? (element.parentNode as ShadowRoot | null)?.host;
    return parent ? conceals(getComputedStyle(parent)) || isConcealedFromAbove(parent) : false;
  }

  if (!elements) return [document.documentElement ? textOf(document.documentElement) : ''];
  return (elements as Element[]).map((element) => (isConcealedFromAbove(element) ? '' : textOf(element)));
}

/** Whether the document has anything but text to look at or to use. */
export function hasPicturesOrControls({ isOnScreen }: Clipping): boolean {
  const kinds = 'img, svg, canvas, video, iframe, embed, object, input, select, textarea, button, [contenteditable]';
  const isShown = (element: Element) =>
    getComputedStyle(element).visibility === 'visible' && isOnScreen(element) && !element.closest('[role=progressbar]');
  const has = (root: Document | ShadowRoot): boolean =>
    [...root.querySelectorAll('*')].some(
      (element) => (element.matches(kinds) && isShown(element)) || (element.shadowRoot && has(element.shadowRoot)),
    );
  return has(document);
}

/** The labels of a checkbox or a radio button. Some libraries only put one next to it, and tie them by script. */
export function labelsOf(input: Element): Element[] {
  if (!(input instanceof HTMLInputElement) || !/^(checkbox|radio)$/.test(input.type)) return [];
  const next = input.nextElementSibling;
  return [...(input.labels ?? []), ...(next instanceof HTMLLabelElement && !next.control ? [next] : [])];
}

/** The ways, other than by role and text, in which a step can name each of the elements. */
export function handlesOf(elements: Element[]): Partial<Record<'label' | 'placeholder' | 'testId' | 'css', string>>[] {
  const ownText = (node: Node): string => {
    if (node instanceof Text) return node.data;
    const isText = node instanceof Element && !node.matches('select, textarea, script, style');
    return isText ? [...node.childNodes].map(ownText).join('') : '';
  };
  return elements.flatMap((element) => {
    const isField = element.matches('input, select, textarea');
    const labels = isField ? [...((element as HTMLInputElement).labels ?? [])].map(ownText) : [];
    const ways = [
      ...labels.map((label) => ['label', label]),
      ['label', isField && element.getAttribute('aria-label')],
      ['placeholder', element.getAttribute('placeholder')],
      ['testId', element.getAttribute('data-testid')],
      ['css', /^[a-z][\w-]*$/i.test(element.getAttribute('id') ?? '') && `#${element.getAttribute('id')}`],
    ];
    return ways.filter(([, text]) => text).map((way) => Object.fromEntries([way]));
  });
}

/** Each field's value or, for an editor, its pieces of text. */
export function contentsOfFields(fields: Element[]): { value: string; texts: string[] }[] {
  const textsIn = (node: Node): string[] =>
    node instanceof Text ? [node.data] : [...node.childNodes].flatMap(textsIn);
  return fields.map((field) =>
    field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement
      ? { value: field.value, texts: [] }
      : { value: '', texts: textsIn(field) },
  );
}

/**
 * The document's markup, without passwords and without the secrets that redaction would not recognise. Styles, scripts
 * and pictures are left out too, or they would fill the room that a result has for it.
 */
export function markup({ typed, masked }: { typed: string; masked: string }): string {
  // A copy in a document with no window runs no script and loads no image.
  const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
  for (const element of copy.querySelectorAll(`input[type=password], [${typed}], [${masked}=split]`)) {
    element.removeAttribute('value');
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) texts.currentNode.nodeValue = '[redacted]';
  }
  for (const mark of [typed, masked])
    for (const marked of copy.querySelectorAll(`[${mark}]`)) marked.removeAttribute(mark);
  const unread = 'script, style, link[rel~=stylesheet], link[rel*=preload], link[rel~=prefetch]';
  for (const element of copy.querySelectorAll(unread)) element.remove();
  for (const picture of copy.querySelectorAll('svg')) if (picture.innerHTML.length > 500) picture.replaceChildren('…');
  for (const element of copy.querySelectorAll('*')) {
    for (const attribute of element.attributes)
      if (attribute.value.length > 200 && /(^|[\s"'(,])data:\w+\//.test(attribute.value)) attribute.value = 'data:…';
  }
  return copy.outerHTML;
}

/** A field's value, or a text node's text. */
export interface TextPiece {
  text: string;
  /** The same for all pieces that run on in one line of text. */
  line: number;
  /** Not part of the visible running text: it is hidden, or is in a field. */
  isOutOfFlow: boolean;
}

export interface PageText {
  pieces: TextPiece[];
  /** The element of each piece, at the same index. */
  places: { element: Element; block: Element }[];
}

/** All text in the document. It is searched in Node, because secrets must never be sent to a page. */
export function pageText(): PageText {
  const { pieces, places }: PageText = { pieces: [], places: [] };
  let line = 0;
  function visit(element: Element, around: Element, isInHidden: boolean): void {
    const { display } = getComputedStyle(element);
    if (display === 'none' && element.matches('script, style')) return;
    const isHidden = isInHidden || display === 'none';
    const isInline = /^(inline|contents)/.test(display) && element.localName !== 'br';
    const block = isInline ? around : element;
    const add = (text: string, isOutOfFlow: boolean) => {
      pieces.push({ text, line, isOutOfFlow });
      places.push({ element: element.closest('select') ?? element, block });
    };
    if (!isInline && !isHidden) line++;
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
      add(`${element.value}\n${element.placeholder}`, true);
    }
    for (const node of [...(element.shadowRoot?.childNodes ?? []), ...element.childNodes]) {
      if (node instanceof Element) visit(node, block, isHidden);
      else if (node instanceof Text) add(node.data, isHidden);
    }
    if (!isInline && !isHidden) line++;
  }
  if (document.documentElement) visit(document.documentElement, document.documentElement, false);
  return { pieces, places };
}
