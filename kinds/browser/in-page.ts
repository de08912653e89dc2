/** Functions that are sent to the page as source text. Each must stand alone: no imports, and no calls to another. */

/**
 * The text that a person can see in each element, or in the whole document. Unlike `innerText` it enters shadow trees,
 * leaves out what is transparent or collapsed, and keeps the case as written, so that a secret is still recognised.
 */
export function visibleTexts(elements: Node[] | null): string[] {
  function conceals(element: Element, style: CSSStyleDeclaration): boolean {
    if (style.display === 'none' || style.opacity === '0' || style.contentVisibility === 'hidden') return true;
    // The overflow of the root and the body belongs to the viewport.
    if (style.overflowY === 'visible' || /^(inline|contents)$/.test(style.display) || element.matches('html, body')) {
      return false;
    }
    const box = element.getBoundingClientRect();
    if (box.width > 0 && box.height > 0) return false;
    // What is positioned against something outside a collapsed box escapes it.
    const escapes = style.position === 'static' ? /fixed|absolute/ : /fixed/;
    return ![...element.querySelectorAll('*')].some((inner) => escapes.test(getComputedStyle(inner).position));
  }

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
    if (conceals(element, style)) return '';
    const isShown = style.visibility === 'visible' && style.fontSize !== '0px';
    let text = '';
    for (const part of contentOf(element)) {
      if (part instanceof Element) text += textOf(part);
      else if (isShown && typeof part === 'string') text += part;
      else if (isShown && part instanceof Text) text += part.data.replace(/\s+/g, ' ');
    }
    const isInline = /^(inline|contents|ruby)/.test(style.display) && element.localName !== 'br';
    return isInline ? text : `\n${text}\n`;
  }

  function isConcealedFromAbove(element: Element): boolean {
    const parent = element.assignedSlot ?? element.parentElement ?? (element.parentNode as ShadowRoot | null)?.host;
    return parent ? conceals(parent, getComputedStyle(parent)) || isConcealedFromAbove(parent) : false;
  }

  if (!elements) return [document.documentElement ? textOf(document.documentElement) : ''];
  return (elements as Element[]).map((element) => (isConcealedFromAbove(element) ? '' : textOf(element)));
}

/** The document's markup, without passwords and without the secrets that redaction would not recognise. */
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
  return copy.outerHTML;
}

export interface Writing {
  /** What fields hold and text nodes say, each with its element. */
  pieces: [Element, string][];
  /** The text that runs through each block, since markup may split a word; with the indexes of its pieces. */
  blocks: [Element, string, number[]][];
}

/** Everything that is written in the document, for the runner to search. Secrets are never sent to a page. */
export function writing(): Writing {
  const pieces: Writing['pieces'] = [];
  const blocks: Writing['blocks'] = [];
  function visit(element: Element, around?: Writing['blocks'][number]): void {
    const { display } = getComputedStyle(element);
    if (display === 'none') return;
    let block = around;
    if (!block || !/^(inline|contents)/.test(display)) {
      block = [element, '', []];
      blocks.push(block);
    }
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
      pieces.push([element, `${element.value}\n${element.placeholder}`]);
    }
    for (const node of [...(element.shadowRoot?.childNodes ?? []), ...element.childNodes]) {
      if (node instanceof Element) visit(node, block);
      else if (node instanceof Text) {
        block[1] += node.data;
        block[2].push(pieces.push([element.closest('select') ?? element, node.data]) - 1);
      }
    }
  }
  if (document.documentElement) visit(document.documentElement);
  return { pieces, blocks };
}
