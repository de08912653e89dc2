/**
 * When a file does not load or a hook fails, a JUnit report has one case in place of many. No later report has that
 * case as a pass: it is simply gone, and the cases that it stood for are back.
 */
import type { TestNames } from './types.ts';

/** The name of the case that an import makes of a suite's own error. */
export const wholeSuite = '(as a whole)';
const ofWholeSuite = new Set([wholeSuite, 'initializationError', 'classMethod', 'executionError']);

/** The group of cases that this one would stand for. */
export function groupNamedBy({ key, name, requirement }: TestNames): string {
  if (name === requirement) return requirement;
  return ofWholeSuite.has(name) ? key.slice(0, -` › ${name}`.length) : key;
}

const startsOf = (text: string, separator: RegExp) =>
  Array.from(text.matchAll(separator), ({ index }) => text.slice(0, index));

/** A case's suites, classes and `describe` blocks and, as pytest names them with dots, its packages and module. */
export const groupsAround = ({ key, requirement }: TestNames): string[] => [
  requirement,
  ...startsOf(key, / [›>] /g),
  ...startsOf(requirement, /\.| › /g),
];
