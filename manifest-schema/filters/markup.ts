/** CSS selectors and XPath on HTML and XML. */
import type { Document } from '@xmldom/xmldom';
import { compile, selectAll } from 'css-select';
import { textContent } from 'domutils';
import { parseDocument } from 'htmlparser2';
import { domOf, htmlOf, nodesOf, type Tree, xmlOf } from './markup-trees.ts';
import { library, type Placed } from './xpath-library.ts';

/** A test asks several things of one page, and asks each again of the page with its secrets hidden. */
function ofLastTwo<T>(read: (text: string) => T): (text: string) => T {
  let recent: { text: string; tree: T }[] = [];
  return (text) => {
    const found = recent.find((entry) => entry.text === text) ?? { text, tree: read(text) };
    if (recent[0] !== found) recent = [found, ...recent.slice(0, 1)];
    return found.tree;
  };
}

function elementNames(xml?: Document): Set<string> {
  const names = new Set<string>();
  for (const node of xml ? nodesOf(xml) : []) if (node.nodeType === node.ELEMENT_NODE) names.add(node.nodeName);
  return names;
}

/** `Fault` never matches `soap:Fault` or `fault`, and so would prove that there is none. */
function refuseNearMisses(sought: string[], names: Set<string>, colon: string): void {
  for (const name of sought.filter((name) => !names.has(name))) {
    const meant = [...names].find((other) => other.replace(/.*:/, '').toLowerCase() === name.toLowerCase());
    if (meant) throw new Error(`got XML that has no element "${name}"; write ${meant.replace(':', colon)}`);
  }
}

const withoutQuoted = (text: string) => text.replace(/"[^"]*"|'[^']*'/g, ' ');

const treeForCss = ofLastTwo((text) => {
  const xml = xmlOf(text);
  // XHTML has the entities of HTML.
  const xmlMode = xml !== undefined && xml.contentType !== 'application/xhtml+xml';
  const root = xml ? parseDocument(text, { xmlMode, recognizeSelfClosing: true, recognizeCDATA: true }) : htmlOf(text);
  return { xmlMode, root, names: elementNames(xmlMode ? xml : undefined) };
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
  const { root, xmlMode, names } = treeForCss(text);
  const outline = withoutQuoted(selector).replace(/\[[^\]]*\]|:(?!not|is|has|where)[\w-]+\([^)]*\)/g, '');
  refuseNearMisses(outline.match(/(?<=^|[\s>+~,(])[A-Za-z_][\w-]*(?![\w\\-])/g) ?? [], names, '\\:');
  const matches = selectAll<Tree['node'], Tree['element']>(selector, root, { xmlMode });
  if (attribute === undefined) return matches.map((match) => textContent(match).trim());
  const name = xmlMode ? attribute : attribute.toLowerCase();
  const values = matches.flatMap(({ attribs }) => (Object.hasOwn(attribs, name) ? String(attribs[name]) : []));
  if (values.length === 0 && matches.length > 0) throw new Error(`found elements, but none has "${attribute}"`);
  return values;
}

const treeForXpath = ofLastTwo((text) => {
  const xml = xmlOf(text);
  const document = xml ?? domOf(htmlOf(text));
  const namespaces = new Map([['xml', 'http://www.w3.org/XML/1998/namespace']]);
  let place = 0;
  for (const node of nodesOf(document)) {
    (node as Placed).place = place++;
    if (!xml || node.nodeType !== node.ATTRIBUTE_NODE) continue;
    // Any prefix that the document declares may be used, and `_` for its default namespace.
    const prefix = node.nodeName === 'xmlns' ? '_' : /^xmlns:(.*)/.exec(node.nodeName)?.[1];
    if (prefix && !namespaces.has(prefix)) namespaces.set(prefix, node.nodeValue ?? '');
  }
  return { node: document, isHtml: !xml, namespaces, names: elementNames(xml) };
});

/** What looks like a call, and is a test of a node's type or an operator before a bracket. */
const notAFunction = /^(text|node|comment|processing-instruction|and|or|div|mod)$/;

/** The library looks at a function, a variable or a prefix only when it meets a node to try it on. */
export function parseXpath(expression: string) {
  const outline = withoutQuoted(expression);
  const functions = new library.FunctionResolver();
  for (const [, name = ''] of outline.matchAll(/([A-Za-z_][\w-]*)\s*\(/g))
    if (!notAFunction.test(name) && !functions.getFunction(name, ''))
      throw new Error(`XPath 1.0 has no function ${name}`);
  if (outline.includes('$')) throw new Error('the expression can read no variable; use a placeholder');
  try {
    return library.parse(expression);
  } catch {
    throw new Error('the expression is not XPath 1.0');
  }
}

/** The text of each node that is selected, or the expression's own text, number or boolean. */
export function selectByXpath(text: string, expression: string): unknown {
  const { node, isHtml, namespaces, names } = treeForXpath(text);
  const outline = withoutQuoted(expression)
    .replaceAll('attribute::', '@')
    .replace(/[\w-]+::/g, ' ');
  for (const [, prefix = ''] of outline.matchAll(/([\w.-]+):/g))
    if (!namespaces.has(prefix)) throw new Error(`got a document that declares no prefix "${prefix}"`);
  refuseNearMisses(outline.match(/(?<![\w.:@-])[A-Za-z_][\w.-]*(?![\w.:-]|\s*\()/g) ?? [], names, ':');
  const value = parseXpath(expression).evaluate({
    ...{ node, isHtml, allowAnyNamespaceForNoPrefix: true },
    namespaces: (prefix: string) => namespaces.get(prefix),
  });
  if (value.toArray) return value.toArray().map((match) => value.stringForNode(match).trim());
  if (value.num !== undefined && !Number.isFinite(value.num)) throw new Error('gave no number');
  return value.num ?? value.str ?? value.b;
}
