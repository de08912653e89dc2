/** Reads the cases of one JUnit XML report, as Vitest, pytest, Playwright, Maven and others write it. */
import type { Element } from '@xmldom/xmldom';
import { xmlOf } from '../../manifest-schema/filters/markup-trees.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { isRed } from '../../manifest-schema/summary.ts';
import type { Verdict } from '../../manifest-schema/types.ts';
import { messageOf } from '../errors/target-error.ts';
import { wholeSuite } from '../health/stand-ins.ts';

export interface Case {
  key: string;
  suite: string;
  name: string;
  verdict: Verdict;
  message?: string;
  durationMs: number;
  /** When its suite ended, if the report says. */
  endedAt?: number;
  flaky?: boolean;
}

interface Place {
  suites: string[];
  endedAt?: number;
  /** Playwright writes a file's suite once for each of its projects. */
  project?: string;
}

const childrenOf = (parent: Element, names: RegExp) =>
  [...parent.childNodes].filter((node) => node.nodeType === 1 && names.test(node.localName ?? '')) as Element[];
const attribute = (element: Element, name: string) => element.getAttribute(name)?.trim() ?? '';
const numberIn = (element: Element, name: string) => {
  const number = Number(
    attribute(element, name)
      .replace(/,(?=.*\.)/g, '')
      .replace(',', '.'),
  );
  return Number.isFinite(number) && number > 0 ? number : 0;
};
const durationOf = (element: Element) => Math.min(Math.round(numberIn(element, 'time') * 1000), 2 ** 40);

function messageIn(element?: Element): string | undefined {
  if (!element) return undefined;
  const [message, text = ''] = [attribute(element, 'message'), element.textContent?.trim()];
  // pytest gives this cause only at the end of its traceback, and spells out the codes of colours.
  const cause = message === 'collection failure' && /\nE +(\S.*)$/.exec(text)?.[1];
  return (cause ? `${message}: ${cause}` : message || text || attribute(element, 'type')).replace(/#x1B\[[\d;]*m/g, '');
}

/** A time without a zone is read as UTC, so that a report is dated alike on every machine. */
function endOf(suite: Element): number | undefined {
  const [, time, zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d[T ][\d:.]+)(Z|[+-]\d\d:?\d\d)?$/.exec(attribute(suite, 'timestamp')) ?? [];
  const start = Date.parse(`${time?.replace(' ', 'T')}${zone}`);
  return start > 0 && start < 2 ** 47 ? start + durationOf(suite) : undefined;
}

/** Node.js writes the failure of such a test, and does not fail the run for it. */
const failedTodo = 'it failed, and is marked as still to do';

function outcomeOf(element: Element): Pick<Case, 'verdict' | 'message' | 'flaky'> {
  const first = (names: RegExp) => childrenOf(element, names)[0];
  const status = attribute(element, 'status') || attribute(element, 'result');
  const [failure, skip] = [first(/^(failure|error)$/) ?? first(/^rerun(Failure|Error)$/), first(/^skipped$/)];
  if (failure && skip && attribute(skip, 'type') === 'todo') return { verdict: 'skipped', message: failedTodo };
  if (failure || /^(fail|error)/i.test(status)) {
    const verdict = /error/i.test(failure?.localName ?? status) ? 'error' : 'failed';
    return { verdict, message: messageIn(failure) || 'the report gives no message' };
  }
  if (skip || /^(skip|notrun|disabled|ignored|pending|untested)/i.test(status))
    return { verdict: 'skipped', message: messageIn(skip) || 'its runner skipped it' };
  return { verdict: 'passed', flaky: first(/^flaky(Failure|Error)$/) && true };
}

function caseOf(element: Element, { suites, endedAt, project }: Place): Case {
  const [classname, name] = [attribute(element, 'classname'), attribute(element, 'name') || wholeSuite];
  // pytest puts every case into one suite of its own name.
  const isPytest = suites.join() === 'pytest';
  const named = isPytest ? [] : suites;
  const suite = named.join(' › ') || classname || (isPytest ? name : 'tests');
  const key = [...new Set([project, ...named, classname])].filter(Boolean).concat(name).join(' › ');
  const title = project ? `${name} [${project}]` : name;
  return { key, suite, name: title, ...outcomeOf(element), durationMs: durationOf(element), endedAt };
}

/** Node.js counts in comments, and only there shows a test that failed after its subtests had passed. */
const failsInComment = (suite: Element) =>
  [...suite.childNodes].some(
    (node) => node.nodeType === 8 && /^ (fail|cancelled) [1-9]\d* $/.test(node.nodeValue ?? ''),
  );

/** `doubts` gathers the signs that cases are missing. */
function casesIn(suite: Element, above: Place, doubts: string[]): Case[] {
  const name = suite.localName === 'testsuite' ? attribute(suite, 'name') : '';
  const parent = suite.parentNode as Element;
  const isPlaywright = parent.nodeType === 1 && parent.hasAttribute('id') && /\.[cm]?[jt]sx?$/.test(name);
  const place: Place = {
    suites: name ? [...above.suites, name] : above.suites,
    endedAt: endOf(suite) ?? above.endedAt,
    project: isPlaywright ? attribute(suite, 'hostname') : above.project,
  };
  const label = place.suites.join(' › ') || 'the report';
  const cases = childrenOf(suite, /^test(case|suites?)$/).flatMap((child) => {
    if (child.localName !== 'testcase') return casesIn(child, place, doubts);
    if (attribute(child, 'name') || outcomeOf(child).verdict !== 'passed') return caseOf(child, place);
    doubts.push(`a case of ${label} has no name, as when a run is interrupted`);
    return [];
  });
  // pytest counts subtests, which it does not list.
  if (numberIn(suite, 'tests') > cases.length && name !== 'pytest')
    doubts.push(`${label} counts ${numberIn(suite, 'tests')} tests, and lists ${cases.length}`);
  const [own] = childrenOf(suite, /^(error|failure)$/);
  const counted = numberIn(suite, 'failures') + numberIn(suite, 'errors');
  const excused = cases.filter(({ flaky, message }) => flaky || message === failedTodo).length;
  const isExplained = cases.some(({ verdict }) => isRed(verdict)) || (counted <= excused && !failsInComment(suite));
  if (!own && isExplained) return cases;
  const message = messageIn(own) || `${label} has a failure or an error that none of its cases shows`;
  // An error that no suite has goes to the first, so that only a report of the same runner ends it.
  const owner = place.suites.length > 0 && label !== 'pytest' ? label : cases[0]?.suite;
  if (owner === undefined) return [];
  const whole = { key: `${owner} › ${wholeSuite}`, suite: owner, name: wholeSuite, durationMs: 0 };
  return [...cases, { ...whole, verdict: 'error', message, endedAt: place.endedAt }];
}

/** Throws `InvalidInput` for a report that is broken, has no cases, or shows only passes and may not be whole. */
export function readJunit(text: string, file: string): Case[] {
  const refuse = (message: string): never => {
    throw new InvalidInput([{ file, message }]);
  };
  const doubts: string[] = [];
  let cases: Case[] | undefined;
  try {
    const root = xmlOf(text)?.documentElement;
    if (root && /^testsuites?$/.test(root.localName ?? '')) cases = casesIn(root, { suites: [] }, doubts);
  } catch (error) {
    refuse(`this cannot be read, and may have been cut short: ${messageOf(error)}`);
  }
  if (!cases) return refuse('this is not a JUnit report: its root must be <testsuites> or <testsuite>');
  if (cases.length === 0) refuse('this report has no test cases');
  if (doubts[0] && !cases.some(({ verdict }) => isRed(verdict))) refuse(`this report is not whole: ${doubts[0]}`);
  return cases;
}
