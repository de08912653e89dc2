import { useEffect, useState } from 'preact/hooks';
import type { Scope } from '../../health/types.ts';
import type { Tone } from '../../reports/headline.ts';
import { scopeQuery } from './api.ts';
import { iconSvg } from './icon.ts';

export const linkTo = (scope: Scope, runId?: string) =>
  `#${scopeQuery(scope)}${runId ? `&${new URLSearchParams({ run: runId })}` : ''}`;

/** The parameters in the URL's fragment, or else in its query, for links written by hand. */
export function useLocationParams(): URLSearchParams {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => {
      setHash(location.hash);
      scrollTo(0, 0);
    };
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return new URLSearchParams(hash ? hash.slice(1) : location.search);
}

/** Puts the verdict in the tab's title and icon. */
export function useTab(tone: Tone, title: string): void {
  useEffect(() => {
    document.title = `${title} · Verdict`;
    document
      .querySelector('[rel=icon]')
      ?.setAttribute('href', `data:image/svg+xml,${encodeURIComponent(iconSvg(tone))}`);
  }, [tone, title]);
}
