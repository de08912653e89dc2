/** Xray Cloud's GraphQL API. It also reads Jira's fields, so Jira needs no target or credentials of its own. */

import type { Environment } from '../../../environments/environment.ts';
import { jsonIn, textOf } from '../../../environments/http/body.ts';
import { retryAfterMs } from '../../../environments/http/retry-after.ts';
import { lackOfKey } from '../../../environments/resolver.ts';
import { postJson } from '../../../kinds/post-json.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { formatDuration } from '../../values/duration.ts';
import { asText } from '../../values/json.ts';
import { type Fields, fieldsOf, isObject, listOf, textIn } from '../../values/values.ts';
import { type ReachOptions, reach, usableTarget } from '../reach.ts';
import type { Story, UseCase } from './types.ts';

const targetName = 'xray';
const answerMs = 60_000;
/** Xray counts requests over five minutes, so no longer pause is needed. */
const longestPauseMs = 300_000;
const mostPauses = 5;

// Xray allows 100 items a list, and 10,000 a query.
const storyQuery = `query ($jql: String, $start: Int) {
  getCoverableIssues(jql: $jql, limit: 1) {
    results {
      jira(fields: ["key", "summary", "description"])
      tests(limit: 100, start: $start) {
        total
        results {
          issueId
          jira(fields: ["key", "summary", "description"])
          steps { action data result callTestIssueId }
          gherkin
          unstructured
          preconditions(limit: 50) { total results { definition } }
        }
      }
    }
  }
}`;
const calledStepsQuery = `query ($issueId: String!) { getExpandedTest(issueId: $issueId) { steps { action data result } } }`;

type Query = (query: string, variables: Fields) => Promise<Fields>;

/** The tests that cover a Jira story, each as a use case. */
export async function readXray(given: string, environment: Environment, options: ReachOptions): Promise<Story> {
  // It goes into JQL.
  if (!/^[a-z]\w*-\d+$/i.test(given)) throw new InvalidInput('--from xray:KEY takes a Jira key, as in xray:SHOP-12');
  const key = given.toUpperCase();
  const { issue, tests } = await withXray(environment, options, (query) => linkedTests(key, query));
  if (!issue) throw new InvalidInput(`Xray has no story ${key} that tests can cover, or this API key may not see it`);
  if (tests.length === 0) throw new InvalidInput(`no Xray test is linked to ${key}`);
  const { summary, description } = fieldsOf(issue.jira);
  return {
    ...{ id: key, source: `xray:${key}`, target: targetName },
    ...{ title: textIn(summary) || key, description: plainText(description), useCases: tests.map(useCaseOf) },
  };
}

async function linkedTests(key: string, query: Query) {
  const tests = new Map<unknown, Fields>();
  for (;;) {
    const start = tests.size;
    const { getCoverableIssues } = await query(storyQuery, { jql: `key = "${key}"`, start });
    const [issue] = listOf(fieldsOf(getCoverableIssues).results);
    const { total = 0, results } = fieldsOf(issue?.tests);
    for (const test of listOf(results)) {
      // A step that calls another test has no text of its own.
      const calls = listOf(test.steps).some((step) => step.callTestIssueId);
      const expanded = calls && (await query(calledStepsQuery, { issueId: test.issueId })).getExpandedTest;
      tests.set(test.issueId ?? fieldsOf(test.jira).key, { ...test, ...fieldsOf(expanded) });
    }
    if (tests.size >= Number(total)) return { issue, tests: [...tests.values()] };
    if (tests.size === start) throw new Error(`Xray gave ${start} of the ${total} tests of ${key}, and then no more`);
  }
}

function useCaseOf({ issueId, jira, steps, gherkin, unstructured, preconditions }: Fields): UseCase {
  const { key = issueId, summary, description } = fieldsOf(jira);
  const { total, results } = fieldsOf(preconditions);
  if (Number(total) > listOf(results).length)
    throw new Error(`Xray gave ${listOf(results).length} of the ${total} preconditions of ${key}`);
  const labelled = (label: string, value: unknown) => (plainText(value) ? `${label}${plainText(value)}` : []);
  const lines = [
    labelled('', description),
    ...listOf(results).map(({ definition }) => labelled('Precondition: ', definition)),
    ...listOf(steps).flatMap(({ action, data, result }, index) => [
      labelled(`Step ${index + 1}: `, action),
      labelled('  Data: ', data),
      labelled('  Expected: ', result),
    ]),
    labelled('', gherkin),
    labelled('Definition: ', unstructured),
  ];
  return { place: `xray:${key}`, title: textIn(summary), lines: lines.flat() };
}

/** Jira gives rich text as wiki markup, or as a tree in the Atlassian Document Format. */
function plainText(value: unknown): string {
  const within = ({ type, text, attrs, content }: Fields): string =>
    // A link that is shown as a card, a status and a mention have their text among their attributes.
    textIn(text ?? fieldsOf(attrs).text ?? fieldsOf(attrs).url) +
    listOf(content).map(within).join('') +
    (/paragraph|heading|Break|Block/.test(`${type}`) ? '\n' : '');
  return (isObject(value) ? within(value) : textIn(value)).trim();
}

/** Signs in with the target's API key, unless the target has a token of its own. */
function withXray<T>(environment: Environment, options: ReachOptions, work: (query: Query) => Promise<T>): Promise<T> {
  const target = usableTarget(environment, targetName, 'http');
  const keyPart = (name: string) => {
    const entry = target.values.get(name);
    if (!entry) throw new InvalidInput(lackOfKey(target, name).reason);
    environment.secrets.add(asText(entry.value));
    return asText(entry.value);
  };
  const hasToken = target.auth || 'authorization' in target.headers;
  const apiKey = !hasToken && { client_id: keyPart('CLIENT_ID'), client_secret: keyPart('CLIENT_SECRET') };
  const base = /\/api\/v\d\/?$/.test(target.url) ? '' : '/api/v2';

  return reach(environment, target, options, async ({ http, secrets, cancellation }) => {
    const headers: Record<string, string> = {};
    const post = async (path: string, value: unknown, pauses = 0): Promise<unknown> => {
      const response = await cancellation.within(
        answerMs,
        (limit) => postJson(http, { target, cancellation: limit }, base + path, value, headers),
        'Xray',
      );
      if (response.status === 429 && pauses < mostPauses) {
        const pauseMs = retryAfterMs(response.headers['retry-after'], longestPauseMs) ?? 1000 * 4 ** pauses;
        options.onWarning?.(`Xray has had too many requests; asking again in ${formatDuration(pauseMs)}`);
        await cancellation.sleep(pauseMs);
        return post(path, value, pauses + 1);
      }
      const body = jsonIn(textOf(response));
      const { error, errors } = fieldsOf(body);
      // GraphQL may give part of the data beside its errors, and part of a story must not pass for the whole.
      const told = [error ?? [], ...listOf(errors).map(({ message }) => message)].flat().map(asText).join('; ');
      if (response.status < 300 && !told) return body;
      throw new Error(`Xray answered ${path} with ${response.status}${told && `: ${told}`}`);
    };
    if (apiKey) {
      const token = await post('/authenticate', apiKey);
      if (typeof token !== 'string') throw new Error('Xray gave no token; check the URL of the target "xray"');
      for (const known of [secrets, environment.secrets]) known.add(token);
      headers.authorization = `Bearer ${token}`;
    }
    return work(async (query, variables) => {
      const { data } = fieldsOf(await post('/graphql', { query, variables }));
      if (!isObject(data)) throw new Error('Xray gave no data; check the URL of the target "xray"');
      return data;
    });
  });
}
