import { isHttp } from '../../environments/addresses.ts';
import { hasPlaceholder } from '../../manifest-schema/placeholders.ts';
import type { Findings } from '../../manifest-schema/problems.ts';

/** Checks the `path` or `url` of an HTTP spec or an `open` step. */
export function checkAddress({ path, url }: { path?: string; url?: string }, findings: Findings): void {
  if (path !== undefined && isHttp(path))
    findings.report(['path'], 'a path is appended to the target\'s URL; write an absolute one as "url"');
  if (url !== undefined && !url.startsWith('${') && !(isHttp(url) && (hasPlaceholder(url) || URL.canParse(url))))
    findings.report(['url'], '"url" must be absolute, with the scheme http:// or https://; or use "path"');
}
