import type { Failure, TestResult } from '../../manifest-schema/types.ts';
import { plural } from '../values/plain-text.ts';
import { fieldsOf } from '../values/values.ts';

const mostOfEach = 3;
const width = 300;

/** The start of a text that has been redacted, on one line. */
export function startOf(whole: string): string {
  const text = whole
    .slice(0, 20 * width)
    .replace(/\s+/g, ' ')
    .trim();
  return text.length > width ? `${text.slice(0, width).toWellFormed()}…` : text;
}

/** What went wrong on a failure's page, a line each, for every report to show beside the step. */
export function pageNotes({ failure, subject, message = '' }: TestResult): string[] {
  const page = failure?.page;
  if (!page) return [];
  // A page cancels requests whenever it is left, and the browser asks for an icon by itself.
  const requests = page.failedRequests.filter((line) => !/ERR_ABORTED$|\/favicon\.ico\b|^… \[cut/.test(line));
  const logged = page.console.flatMap((line) => /^(?:error|assert): (.*)/s.exec(line)?.[1] ?? []);
  // A long console is cut, perhaps before its first error. The subject lists the errors alone.
  const errors = [...logged, ...textsIn(fieldsOf(subject).consoleErrors)].filter(
    (line) => !/^Failed to load resource|^… \[cut/.test(line),
  );
  const text = unquotedText(failure, page, failure.fault?.message ?? message);
  return [
    ...firstFew('failed request', requests),
    ...firstFew('console error', errors),
    ...(text ? [`text: ${startOf(text)}`] : []),
  ];
}

const textsIn = (value: unknown) => [value].flat().filter((item) => typeof item === 'string');

function firstFew(what: string, all: string[]): string[] {
  const lines = [...new Set(all.map(startOf))];
  const rest = lines.length > mostOfEach ? [`and ${plural(lines.length - mostOfEach, `more ${what}`)}`] : [];
  return [...lines.slice(0, mostOfEach).map((line) => `${what}: ${line}`), ...rest];
}

/** What a step read and its message does not quote, or else what an error page says. */
function unquotedText({ step, actual }: Failure, page: NonNullable<Failure['page']>, message: string) {
  const isRead = step && (typeof actual === 'string' || message.includes('a long text'));
  const read = textsIn(isRead && actual).find(
    (text) => !message.includes(text) && !message.includes(JSON.stringify(text)),
  );
  const isErrorPage = page.failedRequests.some((line) => line.replace(/^\S+ | → \d+$/g, '') === page.url);
  return isErrorPage ? page.text : read;
}
