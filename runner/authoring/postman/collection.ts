/** Reads a Postman collection, v2.0 or v2.1, as the suite that a run of it would be. */
import { dirname } from 'node:path';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { readText } from '../../../manifest-schema/source/source.ts';
import { type Fields, fieldsOf, isDeeperThan, listOf } from '../../values/values.ts';
import type { Call, Suite } from '../convert/suite.ts';
import { namesCredential } from '../safety/portability.ts';
import type { Sending } from './body.ts';
import { callsOf, type Line } from './calls.ts';
import { Course } from './course.ts';
import { plainText } from './fields.ts';
import { mentionsIn } from './mentions.ts';
import { Variables } from './variables.ts';

const mostDepth = 200;

/** The parser's own message quotes the text, which may hold a secret. */
function jsonIn(file: string): Fields {
  const text = readText(file);
  try {
    const value = JSON.parse(text);
    if (!isDeeperThan(mostDepth, value)) return fieldsOf(value);
  } catch (error) {
    const offset = /at position (\d+)/.exec((error as Error).message)?.[1];
    const line = offset === undefined ? undefined : text.slice(0, Number(offset)).split('\n').length;
    throw new InvalidInput([{ file, line, message: 'this is not valid JSON' }]);
  }
  throw new InvalidInput([{ file, message: `it is nested more than ${mostDepth} deep` }]);
}

export function readCollection(file: string, environmentFile: string | undefined, manifest: string): Suite {
  const whole = jsonIn(file);
  // Postman's API wraps what its application exports.
  const collection = fieldsOf(whole.collection ?? whole);
  if (!Array.isArray(collection.item)) {
    const message = collection.requests
      ? 'this is a collection of v1; export it as v2.1'
      : 'this is not a Postman collection of v2.0 or v2.1: it has no "item"';
    throw new InvalidInput([{ file, message }]);
  }
  const given = environmentFile === undefined ? { values: [] } : jsonIn(environmentFile);
  const environment = fieldsOf('environment' in given ? given.environment : given);
  if (!Array.isArray(environment.values))
    throw new InvalidInput([
      { file: environmentFile, message: 'this is not a Postman environment: it has no "values"' },
    ]);
  return suiteOf(collection, environment, { collection: dirname(file), manifest: dirname(manifest) });
}

export function suiteOf(
  collection: Fields,
  environment: Fields,
  folders: Sending['folders'],
  endless: unknown[] = [],
): Suite {
  const lines = requestsIn([collection]);
  const requests = lines.map((line) => line.at(-1)?.request);
  const variables = new Variables(mentionsIn([collection, environment], requests));
  variables.load('environment', environment.values);
  variables.load('collection', collection.variable);
  const names = lines.map((line) => line.at(-1)?.name);
  const course = new Course(names, endless);
  const calls: Call[] = [];
  let usesCookies = false;
  while (!course.isOver) {
    if (course.seemsEndless) return suiteOf(collection, environment, folders, [...endless, course.loopsTo]);
    // A flow stops at its first failure, as the run would.
    const { index, isInDoubt, isRepeat, hasLostWait, hasStop } = course;
    const line = lines[index] as Line;
    const gaps = isInDoubt ? ['Postman may pass over it, after an earlier setNextRequest()'] : [];
    if (hasLostWait) gaps.push('it comes after a wait that is not understood');
    const read = () => callsOf(line, { variables, folders, gaps }, course);
    const sent = isInDoubt ? variables.aside(true, read) : read();
    course.advance(sent.next, isInDoubt);
    for (const call of sent.calls) {
      calls.push({ ...call, followsAll: usesCookies || hasStop, isRepeat });
      // From then on the requests share Postman's cookie jar, as a flow's steps do.
      usesCookies ||=
        /cookie|text\/html/i.test(JSON.stringify([call.checks, call.captures, call.request.address])) ||
        setsCookie(line.at(-1) as Fields);
    }
  }
  for (const index of course.passed) {
    const sending = { variables, folders, gaps: ['Postman passes over it, after a setNextRequest()'] };
    const passed = variables.aside(false, () => callsOf(lines[index] as Line, sending, new Course(names)));
    calls.push(...passed.calls.map((call) => ({ ...call, isSkipped: true })));
  }
  // A script may give a credential to a variable of any name.
  for (const { request } of calls) {
    const fields = `${request.address} ${request.body ?? ''}`.matchAll(/(?<![\w-])([\w-]+)["\s]*[:=>]["\s]*(\0\w+\0)/g);
    const parts = Object.entries(request.multipart ?? {});
    for (const [name, value] of [...request.headers, ...parts, ...Array.from(fields, (found) => found.slice(1))])
      if (namesCredential(String(name))) variables.asSecret(String(value));
  }
  return { calls, values: variables.values };
}

const setsCookie = ({ response }: Fields) =>
  listOf(response).some(({ header }) =>
    listOf(header).some(
      ({ key, value }) => /^set-cookie$/i.test(plainText(key)) && /^[^=]*(sess|sid|auth|token)/i.test(plainText(value)),
    ),
  );

function requestsIn(line: Line): Line[] {
  return listOf(line.at(-1)?.item).flatMap((item) =>
    Array.isArray(item.item) ? requestsIn([...line, item]) : [[...line, item]],
  );
}
