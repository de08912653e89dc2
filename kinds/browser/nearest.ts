/** Offers the elements that a step may have meant, when it finds none. */
import { distance } from 'fastest-levenshtein';
import type { Frame } from 'playwright-core';
import type { Secrets } from '../../environments/secrets.ts';
import { secretsIn } from '../../manifest-schema/in-text/secrets-in.ts';
import { type AriaNode, ariaTree, asNode } from './aria.ts';
import { concealerOf } from './concealer.ts';
import { describeElement } from './describe.ts';
import type { Element, ElementQuery } from './element-format.ts';
import { locate, onlyVisible } from './elements.ts';
import { handlesOf } from './in-page.ts';
import { secretSpans } from './secret-variants.ts';
import { quote } from './step-failure.ts';
import { fold } from './text.ts';

const MOST_OFFERED = 3;
const MOST_TRIED = 12;
/** A longer name is not offered at all, as a cut could split a secret. */
const LONGEST_NAME = 80;
/** On a scale from 0, nothing alike, to 1, the same words. */
const NEAR = 0.5;
const fieldRoles = /^(textbox|searchbox|combobox|spinbutton|slider)$/;

/** A clause for the step's message, or nothing if no element is near. */
export async function offerNearest(frame: Frame, element: Element, secrets: Secrets): Promise<string | undefined> {
  const wanted: ElementQuery = typeof element === 'string' ? { css: element } : element;
  const { within } = wanted;
  if (within !== undefined && (await locate(frame, within, true).count()) === 0) {
    const offer = await offerNearest(frame, within, secrets);
    return `there is no ${describeElement(within)} to look within${offer ? `; ${offer}` : ''}`;
  }
  const ranked = (await candidatesIn(frame, wanted, secrets))
    .map((candidate) => ({ candidate, score: nearness(wanted, candidate) }))
    .filter(({ score }) => score >= NEAR)
    .sort((a, b) => b.score - a.score);
  const offers = new Map<string, string>();
  for (const { candidate } of ranked.slice(0, MOST_TRIED)) {
    const words = wordsOf(candidate);
    if (offers.size === MOST_OFFERED || offers.has(words)) continue;
    if ((await onlyVisible(locate(frame, candidate)).count()) > 0) offers.set(words, written(candidate));
  }
  return offers.size > 0 ? `nearest: ${[...offers.values()].join(', ')}` : undefined;
}

const flattened = (tree: (AriaNode | string)[]): AriaNode[] =>
  tree.map(asNode).flatMap((node) => [node, ...flattened(node.children ?? [])]);

async function candidatesIn(frame: Frame, wanted: ElementQuery, secrets: Secrets): Promise<ElementQuery[]> {
  const nodes = flattened(await ariaTree(frame));
  const handles = await frame.locator('*').evaluateAll(handlesOf);
  const conceal = await concealerOf(frame, secrets);
  const values = nodes.flatMap(({ role, text }) => (text && fieldRoles.test(role) ? fold(text) : []));
  const all: ElementQuery[] = [
    ...nodes.flatMap(({ role, name }) => (name ? { role, name } : [])),
    ...handles.filter(({ css }) => css === undefined || wanted.css !== undefined),
    ...nodes.flatMap(({ role, text }) => (text && !fieldRoles.test(role) ? { text } : [])),
  ];
  const mayOffer = (text: string) =>
    // An icon font's glyphs show as nothing in a message.
    /[^\p{Co}\s]/u.test(text) &&
    text.length <= LONGEST_NAME &&
    // The name of a row or a label takes in the values of the fields inside it.
    !values.some((value) => ` ${text} `.includes(` ${value} `)) &&
    conceal(text) === text &&
    secretSpans(text, secrets).length + secretsIn(text).length === 0;
  const distinct = new Map(all.map((candidate) => [written(candidate), candidate]));
  return [...distinct.values()].filter((candidate) => mayOffer(fold(textOf(candidate))));
}

const textOf = ({ name, label, placeholder, testId, text, css }: ElementQuery) =>
  name ?? label ?? placeholder ?? testId ?? text ?? css ?? '';

/** `saveButton`, `#save-button` and `Save button` have the same words. */
const wordsOf = (query: ElementQuery) =>
  fold(
    textOf(query)
      .replace(/(?<=\p{Ll})(?=\p{Lu})|[^\p{L}\p{M}\p{N}]+/gu, ' ')
      .toLowerCase(),
  );

function nearness(wanted: ElementQuery, candidate: ElementQuery): number {
  const [one, other] = [wordsOf(wanted), wordsOf(candidate)];
  const bySpelling = 1 - distance(one, other) / Math.max(one.length, other.length, 1);
  const [ones, others] = [new Set(one.split(' ')), new Set(other.split(' '))];
  const shared = [...ones].filter((word) => word.length > 2 && others.has(word)).length;
  const byWords = shared && 0.4 + (0.6 * shared) / Math.max(ones.size, others.size);
  const likeness = Math.max(bySpelling, byWords);
  // A button or a field that was renamed outright is still worth offering, after all that read alike.
  const isSameSort = (['role', 'label', 'placeholder'] as const).some(
    (by) => wanted[by] && candidate[by] && (by !== 'role' || wanted.role === candidate.role),
  );
  if (isSameSort) return likeness < NEAR ? NEAR + likeness / 100 : likeness + 0.2;
  return likeness + (Object.keys(candidate).every((by) => by in wanted) ? 0.05 : 0);
}

/** As a manifest has it. Whatever YAML might read as something else is quoted. */
function written(query: ElementQuery): string {
  const isPlain = (text: string) => /^\p{L}[\p{L}\p{N} _.-]*$/u.test(text) && !/^(true|false|null)$/i.test(text);
  const fields = Object.entries(query).map(([by, text]) => [by, fold(text)] as const);
  return `{ ${fields.map(([by, text]) => `${by}: ${isPlain(text) ? text : quote(text)}`).join(', ')} }`;
}
