import type { Registry } from '../../kinds/definition.ts';
import { file as environment } from '../../manifest-schema/compiled/environment.js';
import { browserStep, cases, file as manifest, step, test, use } from '../../manifest-schema/compiled/manifest.js';
import { schemasOf } from '../../manifest-schema/formats/schemas.ts';
import { definitions } from './definitions.ts';

/** What Verdict knows without plug-ins. */
export const builtIn: Registry = {
  ...definitions,
  schemas: schemasOf(definitions),
  validators: { manifest, test, step, browserStep, use, cases, environment },
};
