import { patternProblem } from './assertion-rules.ts';
import { hasPlaceholder } from './placeholders.ts';
import type { Finding } from './problems.ts';
import type { BrowserStep, Element, Trail } from './types.ts';

const quoted = (names: string[]) => names.map((name) => `"${name}"`).join(', ');

/** Checks that at most one of some fields is given, or with `needed` exactly one. */
export function checkChoice(fields: object, names: string[], needed: boolean, trail: Trail, findings: Finding[]): void {
  let given = 0;
  for (const name of names) {
    if ((fields as Record<string, unknown>)[name] === undefined || ++given === 1) continue;
    findings.push({ trail: [...trail, name], atKey: true, message: `give only one of ${quoted(names)}` });
  }
  if (needed && given === 0) findings.push({ trail, atKey: true, message: `one of ${quoted(names)} is needed` });
}

export function checkAddress({ path, url }: { path?: string; url?: string }, trail: Trail, findings: Finding[]): void {
  if (path !== undefined && /^https?:\/\//i.test(path)) {
    findings.push({
      trail: [...trail, 'path'],
      message: 'a path is appended to the target\'s URL; write an absolute one as "url"',
    });
  }
  if (
    url !== undefined &&
    !url.startsWith('${') &&
    !(/^https?:\/\//i.test(url) && (hasPlaceholder(url) || URL.canParse(url)))
  ) {
    findings.push({
      trail: [...trail, 'url'],
      message: '"url" must be absolute, with the scheme http:// or https://; or use "path"',
    });
  }
}

/** Adds what a schema cannot say about one browser step. */
export function checkBrowserStep(step: BrowserStep, trail: Trail, findings: Finding[]): void {
  const report = (field: string, message?: string) => message && findings.push({ trail: [...trail, field], message });
  if ('element' in step && step.element) checkElement(step.element, [...trail, 'element'], findings);
  if ('pattern' in step && step.pattern && !hasPlaceholder(step.pattern))
    report('pattern', patternProblem(step.pattern));
  switch (step.action) {
    case 'open':
      checkChoice(step, ['path', 'url'], false, trail, findings);
      checkAddress(step, trail, findings);
      if (step.ready) checkElement(step.ready, [...trail, 'ready'], findings);
      break;
    case 'expectText':
    case 'waitForText':
      checkChoice(step, ['text', 'pattern'], true, trail, findings);
      if (step.text?.trim() === '' && !step.exact)
        report('text', 'empty text is found everywhere; add "exact: true" to expect an empty element');
      break;
    case 'expectValue':
      checkChoice(step, ['value', 'checked'], true, trail, findings);
      break;
    case 'expectUrl':
      checkChoice(step, ['contains', 'pattern'], true, trail, findings);
      break;
    case 'screenshot':
      if (step.fullPage) checkChoice(step, ['element', 'fullPage'], false, trail, findings);
  }
}

function checkElement(element: Element, trail: Trail, findings: Finding[]): void {
  if (typeof element === 'string') return;
  checkChoice(element, ['role', 'testId', 'text', 'label', 'placeholder', 'css'], true, trail, findings);
  if (element.name !== undefined && element.role === undefined) {
    findings.push({ trail: [...trail, 'name'], atKey: true, message: '"name" goes only with "role"' });
  }
  if (element.within) checkElement(element.within, [...trail, 'within'], findings);
}
