import type { BrowserContextOptions } from 'playwright-core';
import { Choice, Name, type ObjectOf, Optional, type Static } from '../../manifest-schema/formats/parts.ts';
import { hasPlaceholder } from '../../manifest-schema/placeholders.ts';
import type { Findings } from '../../manifest-schema/problems.ts';
import { didYouMean } from '../../manifest-schema/suggest.ts';

export const emulationFields = {
  device: Optional(Name("One of Playwright's devices, such as Pixel 7.")),
  locale: Optional(Name('Such as de-DE.')),
  timeZone: Optional(Name('Such as Europe/Berlin.')),
  colorScheme: Optional(Choice(['light', 'dark'], 'Default: light.')),
};
export type Emulation = Static<ReturnType<typeof ObjectOf<typeof emulationFields>>>;

const fields = Object.keys(emulationFields) as (keyof Emulation)[];

/** Only the fields that a spec gives. */
export const emulationOf = (spec: Emulation): Emulation =>
  Object.fromEntries(fields.flatMap((field) => (spec[field] === undefined ? [] : [[field, spec[field]]])));

function problemWith(field: 'locale' | 'timeZone', value: string | undefined): string | undefined {
  if (value === undefined) return undefined;
  try {
    if (field === 'locale') Intl.getCanonicalLocales(value);
    else new Intl.DateTimeFormat('en', { timeZone: value });
  } catch {
    return field === 'locale'
      ? `"${value}" is no locale; write one such as de-DE`
      : `unknown time zone "${value}"${didYouMean(value, Intl.supportedValuesOf('timeZone'))}`;
  }
}

/** A device is checked when its test runs, as only Playwright has the list. */
export function checkEmulation(spec: Emulation, findings: Findings): void {
  for (const field of ['locale', 'timeZone'] as const)
    if (!hasPlaceholder(spec[field] ?? '')) findings.report([field], problemWith(field, spec[field]));
}

export async function contextOptionsFor(emulation: Emulation): Promise<BrowserContextOptions> {
  const { device, locale, timeZone, colorScheme } = emulation;
  const problem = problemWith('locale', locale) ?? problemWith('timeZone', timeZone);
  if (problem) throw new Error(problem);
  const options = { locale, timezoneId: timeZone, colorScheme };
  if (device === undefined) return options;
  const { devices } = await import('playwright-core');
  const names = Object.keys(devices);
  if (names.includes(device)) return { ...devices[device], ...options };
  throw new Error(
    `unknown device "${device}"${didYouMean(device, names) || `; expected one of Playwright's, such as "Pixel 7"`}`,
  );
}

/** A context's emulation is fixed when it opens, and a new one would lose what the flow has done so far. */
export function refuseChange(opened: Emulation, wanted: Emulation): void {
  const field = fields.find((name) => wanted[name] !== undefined && wanted[name] !== opened[name]);
  if (!field) return;
  const before = opened[field] === undefined ? 'without it' : `with "${opened[field]}"`;
  throw new Error(
    `${field} cannot become "${wanted[field]}": an earlier step opened the page ${before}; set it on the flow's first browser step`,
  );
}
