/** The page as assistive technology reads it, without what the page must keep secret. */
import type { Frame } from 'playwright-core';
import type { Conceal } from './concealer.ts';
import { quote } from './step-failure.ts';

export interface AriaNode {
  role: string;
  name?: string;
  /** Its only content. For a field, its value. */
  text?: string;
  url?: string;
  placeholder?: string;
  children?: (AriaNode | string)[];
}

/** Playwright's tree. It holds what is typed in any field, passwords too, also in the names of the nodes around it. */
export const ariaTree = async (frame: Frame) =>
  (await frame.locator(':root').first().ariaSnapshotJSON()) as (AriaNode | string)[];

export const asNode = (node: AriaNode | string): AriaNode =>
  typeof node === 'string' ? { role: 'text', text: node } : node;

/** Written from the tree, since a secret is hard to find once it has been escaped for YAML. */
export function ariaSnapshot(tree: (AriaNode | string)[], conceal: Conceal): string {
  const shown = (text: string) => quote(conceal(text));
  const linesOf = (node: AriaNode | string, indent: string): string[] => {
    const { role, name, text, url, placeholder, children = [], ...states } = asNode(node);
    const flags = Object.entries(states).map(([state, value]) => `[${state}${value === true ? '' : `=${value}`}]`);
    const head = `${indent}- ${[role, ...(name ? [shown(name)] : []), ...flags].join(' ')}`;
    const properties = Object.entries({ url, placeholder }).flatMap(([key, value]) =>
      value ? `${indent}  - /${key}: ${shown(value)}` : [],
    );
    if (properties.length + children.length === 0) return [text ? `${head}: ${shown(text)}` : head];
    const content = text ? [text, ...children] : children;
    return [`${head}:`, ...properties, ...content.flatMap((child) => linesOf(child, `${indent}  `))];
  };
  return tree.flatMap((node) => linesOf(node, '')).join('\n');
}
