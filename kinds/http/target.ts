import type { TargetBase } from '../../environments/environment.ts';
import { keepNamedSecrets } from '../../environments/read-auth.ts';
import { isUse } from '../../manifest-schema/expand/routines.ts';
import { expandPageSteps } from '../../manifest-schema/expand/unused-routines.ts';
import { IfField, ListOf, ObjectOf, Optional, Text } from '../../manifest-schema/formats/parts.ts';
import { stepTimeoutField, type Use, useSchema } from '../../manifest-schema/formats/specs.ts';
import { escapePlaceholders } from '../../manifest-schema/placeholders.ts';
import {
  addressesIn,
  type BrowserStep,
  browserSchemas,
  browserStepRef,
  checkSteps,
  passwordsTypedBy,
} from '../browser/steps.ts';
import type { TargetDefinition } from '../definition.ts';

export interface HttpTarget extends TargetBase {
  type: 'http';
  view?: string;
  stepTimeoutMs?: number;
  /** Its placeholders are filled, but its routines are not expanded: a manifest has those. */
  signIn?: (BrowserStep | Use)[];
}

const stepOrUse = IfField('use', useSchema, browserStepRef);
const ownSteps = ({ signIn = [] }: HttpTarget) => signIn.filter((step): step is BrowserStep => !isUse(step));

export const httpTarget: TargetDefinition<HttpTarget> = {
  name: 'http',
  fields: ObjectOf({
    url: Text("The base URL; a test's path is appended to it."),
    view: Optional(Text('The path that a bare open step goes to.')),
    stepTimeoutMs: stepTimeoutField,
    signIn: Optional(ListOf(stepOrUse, 'Steps run once a run; browser tests start signed in.', { minItems: 1 })),
  }),
  schemes: ['http', 'https'],
  overHttp: true,
  sharedSchemas: browserSchemas,
  read(target, reader) {
    target.view = reader.fill('view');
    reader.resolver.keepSecretsOfUrl(target.view);
    checkSteps((reader.written.signIn ?? []) as BrowserStep[], reader.findings.at('signIn'));
    target.signIn = reader.fill('signIn', 'signIn');
    for (const password of passwordsTypedBy(ownSteps(target))) reader.resolver.keepSecret(password);
    for (const step of target.signIn ?? []) if ('use' in step) keepNamedSecrets(step.with, reader.resolver);
  },
  addresses: (target) => addressesIn(ownSteps(target)),
  signInSteps({ name, signIn }, routines, { source, registry }) {
    const origin = { source, path: ['targets', name, 'signIn'] };
    const written = escapePlaceholders(signIn);
    return written?.some(isUse) ? expandPageSteps(written, origin, routines, registry) : written;
  },
  facts: ({ view, signIn }) => [view && `its first page is ${view}`, signIn && 'browser tests start signed in'],
};
