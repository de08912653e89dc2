/** The scopes of placeholders that are not targets. Any other `${NAME.KEY}` reads the target of that name. */
import { didYouMean } from './suggest.ts';
import type { Fixture } from './types.ts';

/** What a test, or a fixture, has while it runs. */
export interface TestValues {
  runId: string;
  uuid: string;
  startedAt: number;
  captured: Record<string, unknown>;
  fixtureValue(name: string, key: string): unknown;
}

export interface ScopeDefinition {
  /** Why a manifest cannot read this key at this point, if it cannot. `text` is the whole placeholder. */
  problem(key: string, text: string, known: { captured: string[]; fixtures: Map<string, Fixture> }): string | undefined;
  /** Undefined if it has none yet. Without this, the scope is gone before a run, or is not a manifest's. */
  value?(key: string, test: TestValues): unknown;
}

/** The fixture's name and the capture's in `${fixture.NAME.KEY}`. */
export const fixtureKey = (key: string) => (/^([^.]*)\.?(.*)$/.exec(key)?.slice(1) ?? []) as [string, string];

export const noSuchFixture = (name: string, fixtures: Map<string, Fixture>) =>
  `there is no fixture "${name}"${didYouMean(name, fixtures.keys())}`;

const reachingIn = (key: string, known: string[]) =>
  known.includes(key.split('.')[0] ?? '')
    ? '; read a part of a value with a filter, as in | get("id")'
    : didYouMean(key, known);

export const scopes = new Map<string, ScopeDefinition>(
  Object.entries({
    // `${uuid}` and `${now}`, which are the only keys that parse without a scope.
    '': {
      problem: () => undefined,
      value: (key, test) => (key === 'uuid' ? test.uuid : new Date(test.startedAt).toISOString()),
    },
    run: {
      problem: (key, text) => (key === 'id' ? undefined : `${text} is unknown; did you mean \${run.id}?`),
      value: (_, { runId }) => runId,
    },
    captured: {
      problem: (key, text, { captured }) =>
        captured.includes(key) ? undefined : `${text} is not captured by an earlier step${reachingIn(key, captured)}`,
      value: (key, { captured }) => (Object.hasOwn(captured, key) && captured[key] !== '' ? captured[key] : undefined),
    },
    fixture: {
      problem(whole, text, { fixtures }) {
        const [name, key] = fixtureKey(whole);
        if (!fixtures.has(name)) return noSuchFixture(name, fixtures);
        const { captures } = fixtures.get(name) as Fixture;
        if (!captures || captures.includes(key)) return undefined;
        return `${text} is not captured by the fixture "${name}"${reachingIn(key, captures) || `, which captures ${captures.join(', ') || 'nothing'}`}`;
      },
      value: (key, test) => test.fixtureValue(...fixtureKey(key)),
    },
    case: {
      problem: (_, text) => `${text} can be read only in a test that has "cases"; hand it to a routine under "with"`,
    },
    with: { problem: (_, text) => `${text} can be read only in a routine` },
    env: {
      problem: (key, text) =>
        `a manifest cannot read ${text}; name it in a target's secrets or vars, and write \${TARGET.${key}} here`,
    },
  } satisfies Record<string, ScopeDefinition>),
);
