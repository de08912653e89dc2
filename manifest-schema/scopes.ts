/** The scopes of placeholders that are not targets. Any other `${NAME.KEY}` reads the target of that name. */
import { didYouMean } from './suggest.ts';

export interface ScopeDefinition {
  /** Why a manifest cannot read this key at this point, if it cannot. `text` is the whole placeholder. */
  problem(key: string, text: string, before: { captured: string[] }): string | undefined;
  /** Undefined if it has none yet. */
  value(key: string, test: { runId: string; captured: Record<string, unknown> }): unknown;
}

export const scopes = new Map<string, ScopeDefinition>(
  Object.entries({
    run: {
      problem: (key, text) => (key === 'id' ? undefined : `${text} is unknown; did you mean \${run.id}?`),
      value: (_, { runId }) => runId,
    },
    captured: {
      problem: (key, text, { captured }) =>
        captured.includes(key) ? undefined : `${text} is not captured by an earlier step${didYouMean(key, captured)}`,
      value: (key, { captured }) => (Object.hasOwn(captured, key) && captured[key] !== '' ? captured[key] : undefined),
    },
    // Only an environment description reads it.
    env: {
      problem: (key, text) =>
        `a manifest cannot read ${text}; name it in a target's secrets or vars, and write \${TARGET.${key}} here`,
      value: () => undefined,
    },
  } satisfies Record<string, ScopeDefinition>),
);
