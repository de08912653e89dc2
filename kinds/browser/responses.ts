/** The step that expects a response to the last action. */
import { Name, Optional, Whole } from '../../manifest-schema/formats/parts.ts';
import { matchesPath, namesOrigin } from './path-glob.ts';
import { capturedName, defineStep } from './step-definition.ts';

/** Whether a step's `path` could match a URL, whatever its placeholders and the target's own path turn out to be. */
export function mayMatch(path: string, url: URL): boolean {
  const glob = path.replace(/\$\{[^}]*\}/g, '**');
  return matchesPath(namesOrigin(glob) ? glob : `**${glob}`, url);
}

export const expectResponse = defineStep({
  action: 'expectResponse',
  fields: {
    path: Name(
      'A glob: * within a segment, ** across segments. The query counts only if it has a ?. Give a whole URL for an origin that is no target.',
    ),
    method: Optional(Name('Default: any.')),
    status: Optional(Whole({ minimum: 100, maximum: 599, description: 'Default: any below 400.' })),
    as: Optional(capturedName),
  },
  role: 'assertion',
  expectedError: ({ status = 0 }) => (status >= 400 ? status : undefined),
  describe: ({ method, path, status, as }) => [method?.toUpperCase(), path, status?.toString(), as && `as ${as}`],
  perform: async (step, timer, browser) => (await import('./response-check.ts')).untilResponse(step, timer, browser),
});
