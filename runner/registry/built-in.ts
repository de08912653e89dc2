import type { Registry } from '../../kinds/definition.ts';
import * as validators from '../../manifest-schema/compiled/inputs.js';
import { type Schemas, schemasOf } from '../../manifest-schema/formats/schemas.ts';
import { definitions } from './definitions.ts';

let schemas: Schemas | undefined;

/** What Verdict knows without plug-ins. */
export const builtIn: Registry = {
  ...definitions,
  schemas: () => (schemas ??= schemasOf(definitions)),
  validators: { ...validators },
};
