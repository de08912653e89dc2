import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Scope } from './types.ts';

export const scopeText = ({ project, environment }: Scope) => `${project} on ${environment}`;

export const isIn = (scope: Scope, { project = scope.project, environment = scope.environment }: Partial<Scope>) =>
  scope.project === project && scope.environment === environment;

/** The one matching scope, if any. Throws `InvalidInput` if several match. */
export function findScope<T extends Scope>(scopes: T[], wanted: Partial<Scope>): T | undefined {
  const matches = scopes.filter((scope) => isIn(scope, wanted));
  if (matches.length <= 1) return matches[0];
  const some = matches.slice(0, 20).map(scopeText).join(', ');
  throw new InvalidInput(`name a project and an environment, as there are ${matches.length}: ${some}`);
}

export const unknownScope = ({ project = '', environment = '' }: Partial<Scope>): Scope => ({ project, environment });
