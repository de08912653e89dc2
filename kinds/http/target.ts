import type { TargetBase } from '../../environments/environment.ts';
import type { HttpVersion } from '../../environments/http/connector.ts';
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
  httpVersion?: HttpVersion;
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
    httpVersion: Optional(Text('"1.1" or "2". Default: the server chooses over TLS, and 1.1 without.')),
    view: Optional(Text('The path that a bare open step goes to.')),
    stepTimeoutMs: stepTimeoutField,
    signIn: Optional(ListOf(stepOrUse, 'Steps run once a run; browser tests start signed in.', { minItems: 1 })),
  }),
  schemes: ['http', 'https'],
  overHttp: true,
  sharedSchemas: browserSchemas,
  read(target, reader) {
    const version = String(reader.fill('httpVersion') ?? '');
    if (version === '1.1' || version === '2') target.httpVersion = version;
    else if (version) reader.findings.report(['httpVersion'], '"httpVersion" must be "1.1" or "2"');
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
