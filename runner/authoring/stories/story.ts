import { basename, dirname, relative } from 'node:path';
import type { Environment } from '../../../environments/environment.ts';
import type { Manifest } from '../../../manifest-schema/types.ts';
import { withSlashes } from '../../files/paths.ts';
import type { ReachOptions } from '../reach.ts';
import { withoutSecrets } from '../safety/outgoing.ts';
import { secretsOf } from '../safety/portability.ts';
import { slug } from '../safety/text.ts';
import { readFeature } from './gherkin.ts';
import type { Story } from './types.ts';
import { readXray } from './xray.ts';

/** Reads what `--from` names. No secret is in its text, as that goes to the model, the manifest and the screen. */
export async function readStory(from: string, manifest: Manifest, environment: Environment, options: ReachOptions) {
  const key = /^xray:(.*)$/is.exec(from)?.[1];
  // Relative to the manifest, so that a test names the same source on every machine.
  const source = () => withSlashes(relative(dirname(manifest.files?.[0] ?? '.'), from));
  const story: Story =
    key === undefined
      ? readFeature(from, source(), slug(basename(from).replace(/\.feature$/i, '')))
      : await readXray(key, environment, options);
  return withoutSecrets(story, secretsOf(environment));
}
