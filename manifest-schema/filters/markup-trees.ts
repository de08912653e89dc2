/** Tells HTML from XML, and parses either. Errors say what is wrong without quoting the document. */
import { DOMImplementation, DOMParser, type Document, type Node } from '@xmldom/xmldom';
import { parse, parseFragment } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap as Tree } from 'parse5-htmlparser2-tree-adapter';

export type { Tree };

/** With these, and with custom elements, a fragment of HTML may start. */
const htmlElements = new Set(
  `a abbr address area article aside audio b base blockquote br button canvas caption center cite code col colgroup dd del
  details dialog div dl dt em embed fieldset figcaption figure font footer form h1 h2 h3 h4 h5 h6 header hgroup hr i iframe
  img input ins kbd label legend li link main mark menu meta meter nav noscript object ol optgroup option output p picture
  pre progress q s script search section select slot small source span strong style sub summary sup svg table tbody td
  template textarea tfoot th thead time title tr u ul video`.split(/\s+/),
);

/** The name of the first element, past any comments. */
function rootOf(text: string): string | undefined {
  const tags = /<!--|<([A-Za-z_][^\s/<>]*)/g;
  for (let tag = tags.exec(text); tag; tag = tags.exec(text)) {
    if (tag[1]) return tag[1];
    tags.lastIndex = text.indexOf('-->', tag.index + 2) + 1 || text.length;
  }
  return undefined;
}

/** Undefined for HTML. xmldom reads no DTD, so it expands no entity of the document's own and fetches nothing. */
export function xmlOf(text: string): Document | undefined {
  const root = rootOf(text);
  const startsWithTag = /^\s*</.test(text);
  const isElement = root !== undefined && (htmlElements.has(root.toLowerCase()) || /^[a-z]\w*-[^:]*$/.test(root));
  const isPage = /^(html|head|body)$/i.test(root ?? '') || /^\s*<!doctype\s+html/i.test(text);
  if (root === undefined || !(startsWithTag || ((isElement || isPage) && !/^\s*[{["]/.test(text))))
    throw new Error('got text that is neither HTML nor XML');
  const saysXml = /^\s*<\?xml\s/.test(text);
  if (!startsWithTag || (isPage && !saysXml)) return undefined;
  const onError = (level: string, message: string) => {
    if (level !== 'warning' || !/Unicode replacement/.test(message)) throw new Error(message);
  };
  try {
    return new DOMParser({ onError }).parseFromString(text.trimStart(), isPage ? 'application/xhtml+xml' : 'text/xml');
  } catch (error) {
    // HTML need not close its tags. Anything else, read as HTML, would hide that it is broken or cut short.
    if (isPage || (isElement && !saysXml)) return undefined;
    const line = Object(error).locator?.lineNumber;
    const hint = text.includes('<!ENTITY') ? "; a document's own entities are never read" : '';
    throw new Error(`got XML that does not parse${line ? ` at line ${line}` : ''}${hint}`);
  }
}

export function htmlOf(text: string): Tree['document'] {
  // No script runs here, so what is in `noscript` is part of the page.
  const options = { treeAdapter: adapter, scriptingEnabled: false };
  if (/<(!doctype\s+html|html|body)[\s>]/i.test(text)) return parse(text, options);
  // In a template any element may stand, and the parser need not move each to the top, which takes quadratic time.
  const [template] = parseFragment(`<template>${text}`, options).children as Tree['template'][];
  return /<\/template/i.test(text) || !template ? parseFragment(text, options) : adapter.getTemplateContent(template);
}

/** The XPath library needs a DOM. Names that XML would refuse, such as `@click`, cannot be asked for anyway. */
export function domOf(html: Tree['document']): Document {
  const document = new DOMImplementation().createHTMLDocument(false);
  const isName = (name: string) => /^[A-Za-z_][\w.:-]*$/.test(name);
  const isWhole =
    html.children.filter((node) => 'attribs' in node || (node.type === 'text' && node.data.trim())).length === 1;
  const top = isWhole ? document : document.appendChild(document.createElement('body'));
  const pending: [Tree['parentNode'], Node][] = [[html, top]];
  for (const [source, parent] of pending) {
    for (const node of source.children) {
      if (node.type === 'text' && parent !== document) parent.appendChild(document.createTextNode(node.data));
      if (node.type === 'comment') parent.appendChild(document.createComment(node.data));
      if (!('attribs' in node)) continue;
      const element = document.createElement(isName(node.name) ? node.name : 'unknown');
      for (const [name, value] of Object.entries(node.attribs)) if (isName(name)) element.setAttribute(name, value);
      pending.push([node, parent.appendChild(element)]);
    }
  }
  return document;
}

/** Every node in document order, each element followed by its attributes. */
export function* nodesOf(document: Document): Generator<Node> {
  for (let node: Node | null = document; node; ) {
    yield node;
    if ('attributes' in node) yield* node.attributes as Iterable<Node>;
    let next: Node | null = node.firstChild;
    for (let above: Node | null = node; !next && above; above = above.parentNode) next = above.nextSibling;
    node = next;
  }
}
