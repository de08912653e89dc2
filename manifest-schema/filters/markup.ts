/** CSS selectors and XPath on HTML and XML. Errors say what is wrong without quoting the document. */
import { DOMImplementation, DOMParser, type Document, type Node } from '@xmldom/xmldom';
import { compile, selectAll } from 'css-select';
import { textContent } from 'domutils';
import { parseDocument } from 'htmlparser2';
import { parse, parseFragment } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap as Tree } from 'parse5-htmlparser2-tree-adapter';
import * as xpath from 'xpath';

const isWholePage = (text: string) => /<(!doctype\s+html|html|body)[\s>]/i.test(text.slice(0, 2000));

/** Undefined for HTML. xmldom reads no DTD, so it expands no entity of the document's own and fetches nothing. */
function xmlOf(text: string): Document | undefined {
  if (!/^\s*</.test(text) && (/^\s*[{["]/.test(text) || !/<\/?[a-z][^<>]*>/i.test(text)))
    throw new Error('got text that is neither HTML nor XML');
  const root = /<([A-Za-z][^\s/>]*)/.exec(text)?.[1] ?? '';
  const saysXml = /^\s*<\?xml/.test(text) && root.toLowerCase() !== 'html';
  if (!saysXml && isWholePage(text.replace(/<!\[CDATA\[.*/s, '')) && /^(html|head|body|meta|title)$/i.test(root))
    return undefined;
  const onError = (level: string, message: string) => {
    if (level !== 'warning' || !/Unicode replacement/.test(message)) throw new Error(message);
  };
  try {
    return new DOMParser({ onError }).parseFromString(text.trimStart(), 'text/xml');
  } catch (error) {
    const line = Object(error).locator?.lineNumber;
    // Whatever does not say that it is XML may be a fragment of HTML, in which tags need not be closed.
    if (!saysXml && !/\sxmlns[:=]|<!ENTITY/.test(text.slice(0, 500))) return undefined;
    const hint = /<!ENTITY/.test(text) ? "; a document's own entities are never read" : '';
    throw new Error(`got XML that does not parse${line ? ` at line ${line}` : ''}${hint}`);
  }
}

const htmlOf = (text: string): Tree['document'] =>
  isWholePage(text) ? parse(text, { treeAdapter: adapter }) : parseFragment(text, { treeAdapter: adapter });

/** A test asks several things of one page, and asks each again of the page with its secrets hidden. */
function ofLastTwo<T>(read: (text: string) => T): (text: string) => T {
  let recent: { text: string; tree: T }[] = [];
  return (text) => {
    const found = recent.find((entry) => entry.text === text) ?? { text, tree: read(text) };
    if (recent[0] !== found) recent = [found, ...recent.slice(0, 1)];
    return found.tree;
  };
}

const treeForCss = ofLastTwo((text) => {
  const xmlMode = xmlOf(text) !== undefined;
  return { xmlMode, root: xmlMode ? parseDocument(text, { xmlMode }) : htmlOf(text) };
});

export function checkSelector(selector: string): void {
  try {
    if (selector.trim() === '') throw new Error('it is empty');
    compile(selector);
  } catch (error) {
    throw new Error(`the selector is invalid: ${(error as Error).message}`);
  }
}

/** The text of each match, or the attribute of each match that has it. */
export function selectByCss(text: string, selector: string, attribute?: string): string[] {
  const { root, xmlMode } = treeForCss(text);
  const matches = selectAll<Tree['node'], Tree['element']>(selector, root, { xmlMode });
  if (attribute === undefined) return matches.map((match) => textContent(match).trim());
  const name = xmlMode ? attribute : attribute.toLowerCase();
  const values = matches.flatMap(({ attribs }) => (Object.hasOwn(attribs, name) ? String(attribs[name]) : []));
  if (values.length === 0 && matches.length > 0) throw new Error(`found elements, but none has "${attribute}"`);
  return values;
}

/** The XPath library needs a DOM. Names that XML would refuse, such as `@click`, cannot be asked for anyway. */
function domOf(html: Tree['document']): Document {
  const document = new DOMImplementation().createHTMLDocument(false);
  const isName = (name: string) => /^[A-Za-z_][\w.:-]*$/.test(name);
  const roots = html.children.filter((node) => 'attribs' in node);
  const top = roots.length === 1 ? document : document.appendChild(document.createElement('body'));
  const pending: [Tree['parentNode'], Node][] = [[html, top]];
  for (const [source, parent] of pending) {
    for (const node of source.children) {
      if (node.type === 'text' && parent !== document) parent.appendChild(document.createTextNode(node.data));
      if (!('attribs' in node)) continue;
      const element = document.createElement(isName(node.name) ? node.name : 'unknown');
      for (const [name, value] of Object.entries(node.attribs)) if (isName(name)) element.setAttribute(name, value);
      pending.push([node, parent.appendChild(element)]);
    }
  }
  return document;
}

const treeForXpath = ofLastTwo((text) => {
  const xml = xmlOf(text);
  const namespaces = new Map([['xml', 'http://www.w3.org/XML/1998/namespace']]);
  // Any prefix that the document declares may be used, and `_` for its default namespace.
  for (const element of xml?.getElementsByTagName('*') ?? []) {
    for (const { name, value } of element.attributes) {
      const prefix = name === 'xmlns' ? '_' : /^xmlns:(.*)/.exec(name)?.[1];
      if (prefix && !namespaces.has(prefix)) namespaces.set(prefix, value);
    }
  }
  return { node: xml ?? domOf(htmlOf(text)), isHtml: !xml, namespaces };
});

/** The part of the library that its types leave out. */
interface XpathValue {
  toArray?(): Node[];
  stringForNode(node: Node): string;
  num?: number;
  str?: string;
  b?: boolean;
}
const library = xpath as unknown as { parse(expression: string): { evaluate(options: object): XpathValue } };

export function parseXpath(expression: string) {
  try {
    return library.parse(expression);
  } catch {
    throw new Error('the expression is not XPath 1.0');
  }
}

/** The text of each node that is selected, or the expression's own text, number or boolean. */
export function selectByXpath(text: string, expression: string): unknown {
  const { node, isHtml, namespaces } = treeForXpath(text);
  // Checked first, as the library looks at a prefix only when it meets a node to compare.
  for (const [, prefix = ''] of expression.replace(/"[^"]*"|'[^']*'|[\w-]+::/g, ' ').matchAll(/([\w.-]+):/g))
    if (!namespaces.has(prefix)) throw new Error(`got a document that declares no prefix "${prefix}"`);
  const value = parseXpath(expression).evaluate({
    ...{ node, isHtml, allowAnyNamespaceForNoPrefix: true },
    namespaces: (prefix: string) => namespaces.get(prefix),
  });
  if (value.toArray) return value.toArray().map((match) => value.stringForNode(match).trim());
  if (value.num !== undefined && !Number.isFinite(value.num)) throw new Error('gave no number');
  return value.num ?? value.str ?? value.b;
}
