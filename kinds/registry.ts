import type { Target, TargetType } from '../environments/environment.ts';
import type { Specs, StepKind } from '../manifest-schema/types.ts';
import type { OpenKind } from './kind.ts';

interface Entry<Spec> {
  targetType: TargetType;
  /** A run loads only the kinds that its tests use. */
  load(): Promise<{ open: OpenKind<Spec> }>;
}

export const kinds: { [K in StepKind]: Entry<Specs[K]> } = {
  endpoint: { targetType: 'endpoints', load: () => import('./endpoint/index.ts') },
  http: { targetType: 'http', load: () => import('./http/index.ts') },
  sql: { targetType: 'postgres', load: () => import('./sql/index.ts') },
  browser: { targetType: 'http', load: () => import('./browser/index.ts') },
  agent: { targetType: 'agent', load: () => import('./agent/index.ts') },
};

/** How many tests may use a target at once. Database connections and processes are too dear to follow `--concurrency` up. */
export function boundOf(target: Target, asked?: number): number {
  if (target.concurrency) return target.concurrency;
  if (target.type === 'postgres' || target.module) return 8;
  return asked ?? (target.type === 'agent' ? 8 : 16);
}
