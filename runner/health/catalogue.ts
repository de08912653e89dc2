import type { Environment } from '../../environments/environment.ts';
import { Secrets } from '../../environments/secrets.ts';
import { specHash } from '../../manifest-schema/hash.ts';
import type { Manifest } from '../../manifest-schema/types.ts';
import { Redactor } from '../engine/redactor.ts';
import type { Catalogue } from './fold.ts';
import type { Scope } from './views.ts';

/** A manifest in hand, and what its environment says of its health. It holds no secret. */
export interface InHand extends Scope, Catalogue {
  hasWebhook: boolean;
}

export function inHand(manifest: Manifest, environment: Environment): InHand {
  const redactor = new Redactor(new Secrets(environment.secrets));
  const titles = Object.entries(manifest.requirements ?? {});
  return {
    project: manifest.project,
    environment: environment.name,
    hasWebhook: environment.alerts.slackWebhook !== undefined,
    requirements: Object.fromEntries(titles.map(([id, { title }]) => [id, { title: redactor.written(title) }])),
    tests: manifest.tests.map((test) => ({
      key: test.key,
      requirement: test.requirement,
      name: redactor.written(test.name),
      kind: test.kind,
      specHash: specHash(test),
      enabled: test.enabled !== false,
    })),
  };
}
