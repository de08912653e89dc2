/**
 * The XPath library, mended where it takes quadratic time: it searches a list for each node that it adds to a set, orders
 * two nodes by searching their siblings, and takes a step from a node as often as it has reached it.
 * The bundle has its own copy of both libraries, so nothing else sees the changes.
 */
import { Node } from '@xmldom/xmldom';
import * as xpath from 'xpath';

export interface XpathValue {
  toArray?(): Node[];
  stringForNode(node: Node): string;
  num?: number;
  str?: string;
  b?: boolean;
}

interface NodeSet {
  nodes: Node[];
  members?: Set<Node>;
  size: number;
  tree: unknown;
  add(this: NodeSet, node: Node): void;
}

/** The part of the library that its types leave out. */
export const library = xpath as unknown as {
  parse(expression: string): { evaluate(options: object): XpathValue };
  FunctionResolver: new () => { getFunction(name: string, namespace: string): unknown };
  XNodeSet: { prototype: NodeSet };
  PathExpr: { applySteps(steps: unknown[], context: unknown, nodes: Node[]): Node[] };
};

library.XNodeSet.prototype.add = function (node) {
  if (this.nodes.length > 8) this.members ??= new Set(this.nodes);
  if (this.members ? this.members.has(node) : this.nodes.includes(node)) return;
  this.members?.add(node);
  this.size = this.nodes.push(node);
  this.tree = null;
};

const { applySteps } = library.PathExpr;
library.PathExpr.applySteps = (steps, context, start) =>
  steps.reduce<Node[]>((nodes, step) => {
    const reached = applySteps([step], context, nodes);
    return nodes.length > 1 ? [...new Set(reached)] : reached;
  }, start);

/** A node with its place in the document, which must be set before an expression is evaluated. */
export type Placed = Node & { place?: number; ownerElement?: Placed };

// The library makes its own nodes for namespaces. They come between their element and its attributes.
const placeOf = (node: Placed) => node.place ?? Number(node.ownerElement?.place) + 0.5;

Node.prototype.compareDocumentPosition = function (other: Node) {
  return placeOf(other) < placeOf(this) ? this.DOCUMENT_POSITION_PRECEDING : this.DOCUMENT_POSITION_FOLLOWING;
};
