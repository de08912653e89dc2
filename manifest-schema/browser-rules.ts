import { patternProblem } from './assertion-rules.ts';
import { hasPlaceholder } from './placeholders.ts';
import type { Finding } from './problems.ts';
import type { BrowserStep, Element, PathSegments } from './types.ts';

const quoted = (names: string[]) => names.map((name) => `"${name}"`).join(', ');

/** Checks that at most one of some fields is given, or with `needed` exactly one. */
export function checkChoice(
  fields: object,
  names: string[],
  needed: boolean,
  segments: PathSegments,
  findings: Finding[],
): void {
  let given = 0;
  for (const name of names) {
    if ((fields as Record<string, unknown>)[name] === undefined || ++given === 1) continue;
    findings.push({ segments: [...segments, name], atKey: true, message: `give only one of ${quoted(names)}` });
  }
  if (needed && given === 0) findings.push({ segments, atKey: true, message: `one of ${quoted(names)} is needed` });
}

export function checkAddress(
  { path, url }: { path?: string; url?: string },
  segments: PathSegments,
  findings: Finding[],
): void {
  if (path !== undefined && /^https?:\/\//i.test(path)) {
    findings.push({
      segments: [...segments, 'path'],
      message: 'a path is appended to the target\'s URL; write an absolute one as "url"',
    });
  }
  if (
    url !== undefined &&
    !url.startsWith('${') &&
    !(/^https?:\/\//i.test(url) && (hasPlaceholder(url) || URL.canParse(url)))
  ) {
    findings.push({
      segments: [...segments, 'url'],
      message: '"url" must be absolute, with the scheme http:// or https://; or use "path"',
    });
  }
}

/** Adds what a schema cannot say about one browser step. */
export function checkBrowserStep(step: BrowserStep, segments: PathSegments, findings: Finding[]): void {
  const report = (field: string, message?: string) =>
    message && findings.push({ segments: [...segments, field], message });
  if ('element' in step && step.element) checkElement(step.element, [...segments, 'element'], findings);
  if ('pattern' in step && step.pattern && !hasPlaceholder(step.pattern))
    report('pattern', patternProblem(step.pattern));
  switch (step.action) {
    case 'open':
      checkChoice(step, ['path', 'url'], false, segments, findings);
      checkAddress(step, segments, findings);
      if (step.ready) checkElement(step.ready, [...segments, 'ready'], findings);
      break;
    case 'expectText':
    case 'waitForText':
      checkChoice(step, ['text', 'pattern'], true, segments, findings);
      if (step.text?.trim() === '' && !step.exact)
        report('text', 'empty text is found everywhere; add "exact: true" to expect an empty element');
      break;
    case 'expectValue':
      checkChoice(step, ['value', 'checked'], true, segments, findings);
      break;
    case 'expectUrl':
      checkChoice(step, ['contains', 'pattern'], true, segments, findings);
      break;
    case 'screenshot':
      if (step.fullPage) checkChoice(step, ['element', 'fullPage'], false, segments, findings);
  }
}

function checkElement(element: Element, segments: PathSegments, findings: Finding[]): void {
  if (typeof element === 'string') return;
  checkChoice(element, ['role', 'testId', 'text', 'label', 'placeholder', 'css'], true, segments, findings);
  if (element.name !== undefined && element.role === undefined) {
    findings.push({ segments: [...segments, 'name'], atKey: true, message: '"name" goes only with "role"' });
  }
  if (element.within) checkElement(element.within, [...segments, 'within'], findings);
}
