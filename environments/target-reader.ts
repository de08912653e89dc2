import type { Findings } from '../manifest-schema/problems.ts';
import type { TargetDescription } from '../manifest-schema/types.ts';
import type { TargetBase } from './environment.ts';
import type { Resolved, Resolver } from './resolver.ts';

/** What a missing value stops: every test, those that are not anonymous, or signed-in pages. */
type Stops = keyof TargetBase['lacks'];

/** Reads the fields of one target's description, noting on the target what it lacks. */
export class TargetReader {
  readonly findings: Findings;
  readonly filled = new Set<string>();

  constructor(
    readonly target: TargetBase,
    readonly written: TargetDescription,
    readonly resolver: Resolver,
  ) {
    this.findings = resolver.findings.at('targets', target.name);
  }

  /** A field with its placeholders filled. Undefined if it is not written, or reads a variable that is not set. */
  fill<T = string>(field: string, stops: Stops = 'anything', value: unknown = this.written[field]): T | undefined {
    this.filled.add(field);
    const filled = this.resolver.fill(value, [...this.findings.base, field], { owner: this.target });
    if (filled.unset) this.lack(stops, field, filled.unset);
    return filled.value as T | undefined;
  }

  lack(stops: Stops, what: string, why: NonNullable<Resolved<unknown>['unset']>): void {
    const { name, lacks } = this.target;
    lacks[stops] ??= { name, ...why, reason: `the target "${name}" lacks its ${what}: ${why.reason}` };
  }
}
