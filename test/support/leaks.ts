import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const html = (text) =>
  text.replace(/[&<>"']/g, (sign) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#x27;' })[sign]);
const json = (text) => JSON.stringify(text).slice(1, -1);
const asciiJson = (text) =>
  json(text)
    .replace(/[^ -~]|[<>&]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replaceAll('/', '\\/');

/** The ways in which a server may give a secret back. */
export const encodings = {
  raw: (text) => text,
  url: encodeURIComponent,
  lowerUrl: (text) => encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()),
  twiceUrl: (text) => encodeURIComponent(encodeURIComponent(text)),
  form: (text) => String(new URLSearchParams({ a: text })).slice(2),
  json,
  deepJson: (text) => json(json(json(json(text)))),
  asciiJson: (text) => json(asciiJson(text)),
  html,
  numericHtml: (text) => text.replace(/[^\w]/gu, (sign) => `&#${sign.codePointAt(0)};`),
  htmlOfJson: (text) => html(json(text)),
  ...Object.fromEntries(
    ['', 'x', 'xy'].map((lead) => [
      `base64+${lead.length}`,
      (text) => Buffer.from(`${lead}${text}!`).toString('base64'),
    ]),
  ),
  base64url: (text) => Buffer.from(text).toString('base64url'),
};

/** The encodings in which a text shows a secret, or the start of one. `core` is a run of its letters, which none of them changes. */
export function leaksIn(text, core) {
  const decoded = (text.match(/[\w+/-]{8,}/g) ?? []).flatMap((run) =>
    [0, 1, 2, 3].map((skip) => Buffer.from(run.slice(skip), 'base64').toString('latin1')),
  );
  return [text, ...decoded]
    .filter((view) => view.includes(core))
    .map((view) => view.slice(Math.max(0, view.indexOf(core) - 60), view.indexOf(core) + 60));
}

export const everyFileIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('\n');
