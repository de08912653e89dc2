/** Carrying a sign-in from one page to others: cookies, local and session storage, and IndexedDB. */

import { unescape as percentDecoded } from 'node:querystring';
import type { BrowserContext, Page } from 'playwright-core';
import type { Cookies } from '../../environments/http/cookies.ts';
import { isSensitiveName } from '../../manifest-schema/secret-names.ts';

type Stored = Awaited<ReturnType<BrowserContext['storageState']>>;
type Items = [name: string, value: string][];

export interface StoredState {
  cookies: Stored['cookies'];
  origins: (Stored['origins'][number] & { indexedDB?: unknown[] })[];
  /** By origin. Playwright leaves this out, as it belongs to a tab. */
  sessionStorage: Map<string, Items>;
}

/** Storage can only be written from its origin, so the page visits an empty document here, which no server sees. */
export const STORAGE_PATH = '/.verdict-storage';

export async function saveState(page: Page): Promise<StoredState> {
  const sessionStorage = new Map<string, Items>();
  for (const frame of page.frames().filter((frame) => frame.url().startsWith('http'))) {
    // A sandboxed frame has no storage.
    const items = await frame.evaluate(() => Object.entries<string>(window.sessionStorage)).catch(() => []);
    if (items.length > 0) sessionStorage.set(new URL(frame.url()).origin, items);
  }
  return { ...(await page.context().storageState({ indexedDB: true })), sessionStorage };
}

/** Adds the state to what the page has. It is written once, so a test that signs out stays signed out. */
export async function restoreState(page: Page, { cookies, origins, sessionStorage }: StoredState): Promise<void> {
  const context = page.context();
  if (origins.some(({ indexedDB }) => indexedDB?.length)) {
    const present = await context.storageState({ indexedDB: true });
    const others = present.origins.filter((kept) => origins.every(({ origin }) => origin !== kept.origin));
    await context.setStorageState({ cookies: present.cookies, origins: [...others, ...origins] });
  }
  await context.addCookies(cookies);
  const localStorage = new Map(origins.map((stored) => [stored.origin, stored.localStorage]));
  for (const origin of new Set([...localStorage.keys(), ...sessionStorage.keys()])) {
    const url = origin + STORAGE_PATH;
    await page.route(url, (route) => route.fulfill({ contentType: 'text/html', body: '<link rel=icon href=data:,>' }));
    await page.goto(url);
    await page.unroute(url);
    await page.evaluate(
      ({ local, session }) => {
        for (const { name, value } of local) window.localStorage.setItem(name, value);
        for (const [name, value] of session) window.sessionStorage.setItem(name, value);
      },
      { local: localStorage.get(origin) ?? [], session: sessionStorage.get(origin) ?? [] },
    );
  }
}

/** Gives a page the cookies of a login that was made over HTTP. */
export async function restoreCookies(page: Page, jar: Cookies): Promise<void> {
  const cookies = (await jar.all()).map(({ key: name, value, domain, hostOnly, path, httpOnly, secure, sameSite }) => ({
    ...{ name, value, httpOnly, secure, path: path ?? '/', domain: `${hostOnly ? '' : '.'}${domain}` },
    sameSite: (['Strict', 'Lax', 'None'] as const).find((known) => known.toLowerCase() === sameSite),
  }));
  await page.context().addCookies(cookies);
}

const tokenShape = /^(?=.*\d)(?=.*[a-z])[\w.~+/=%:|-]{16,}$/i;
const plainShape = /^(https?:|\/|\d{4}-\d\d-\d\d)/;

/** The stored values that could be credentials. Redacting a theme or a language too would garble every report. */
export function credentialsIn({ cookies, origins, sessionStorage }: StoredState): string[] {
  const found: string[] = [];
  const search = (name: string, value: unknown, isHttpOnly = false): void => {
    if (typeof value === 'object' && value !== null) {
      for (const [key, inner] of Object.entries(value)) search(key, inner);
    }
    if (typeof value !== 'string') return;
    const parsed = /^[[{"]/.test(value) ? tryParseJson(value) : undefined;
    if (parsed !== undefined) search(name, parsed, isHttpOnly);
    else if ((isHttpOnly || isSensitiveName(name, 'storage')) && value.length >= 6) found.push(value);
    else if (tokenShape.test(value) && !plainShape.test(value)) found.push(value);
  };
  for (const { name, value, httpOnly } of cookies) {
    for (const form of new Set([value, percentDecoded(value)])) search(name, form, httpOnly);
  }
  for (const { localStorage, indexedDB } of origins) {
    for (const { name, value } of localStorage) search(name, value);
    for (const database of indexedDB ?? []) search('', recordsOf(database));
  }
  for (const [name, value] of [...sessionStorage.values()].flat()) search(name, value);
  return found;
}

type Database = { stores: { records: { value?: unknown; valueEncoded?: unknown }[] }[] };

const recordsOf = (database: unknown) =>
  (database as Database).stores.flatMap(({ records }) => records.map((record) => record.value ?? record.valueEncoded));

function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
