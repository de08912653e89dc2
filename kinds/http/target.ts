import type { TargetBase } from '../../environments/environment.ts';
import { ListOf, ObjectOf, Optional, Text } from '../../manifest-schema/formats/parts.ts';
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
  signIn?: BrowserStep[];
}

export const httpTarget: TargetDefinition<HttpTarget> = {
  name: 'http',
  fields: ObjectOf({
    url: Text("The base URL; a test's path is appended to it."),
    view: Optional(Text('The path that a bare open step goes to.')),
    signIn: Optional(ListOf(browserStepRef, 'Steps run once a run; browser tests start signed in.', { minItems: 1 })),
  }),
  schemes: ['http', 'https'],
  overHttp: true,
  sharedSchemas: browserSchemas,
  read(target, reader) {
    target.view = reader.fill('view');
    reader.resolver.keepSecretsOfUrl(target.view);
    checkSteps((reader.written.signIn ?? []) as BrowserStep[], reader.findings.at('signIn'));
    target.signIn = reader.fill('signIn', 'signIn');
    for (const password of passwordsTypedBy(target.signIn ?? [])) reader.resolver.keepSecret(password);
  },
  addresses: ({ signIn = [] }) => addressesIn(signIn),
  facts: ({ view, signIn }) => [view && `its first page is ${view}`, signIn && 'browser tests start signed in'],
};
