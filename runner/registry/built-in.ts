import type { Registry } from '../../kinds/definition.ts';
import * as validators from '../../manifest-schema/compiled/inputs.js';
import { schemasOf } from '../../manifest-schema/formats/schemas.ts';
import { definitions } from './definitions.ts';

/** What Verdict knows without plug-ins. */
export const builtIn: Registry = {
  ...definitions,
  schemas: schemasOf(definitions),
  validators: { ...validators },
};
