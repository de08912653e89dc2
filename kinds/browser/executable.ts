import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import type { Variables } from '../../environments/environment.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import { userCacheFolder } from '../../runner/files/cache-folder.ts';
import { variableOf } from '../../runner/process/variables.ts';

const suffix = process.platform === 'win32' ? '.exe' : '';

/** The headless shell comes first: it opens pages several times faster than a whole browser. */
const commands = [
  'chromium-headless-shell',
  'chrome-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'microsoft-edge',
];

export const NO_BROWSER = 'no browser was found: install Chromium, or name one in VERDICT_BROWSER';

const showsWindows = (program: string) => !/headless[-_]shell/.test(basename(program));

/**
 * The browser to start. VERDICT_BROWSER is not checked, so that a wrong path gives an error and not a skip.
 * With `headed`, a person has asked for a window, so it throws if no browser can show one.
 */
export function findBrowser(variables: Variables, headed = false): string | undefined {
  const named = variables.VERDICT_BROWSER;
  const fits = (program: string) => (!headed || showsWindows(program)) && existsSync(program);
  const found =
    named ||
    (onPath(variables).find(fits) ?? playwrightBrowsers(variables).find(fits) ?? applications(variables).find(fits));
  if (!headed || (found && showsWindows(found))) return found;
  const cause = named ? `VERDICT_BROWSER names ${named}` : 'none was found: install one, or name it in VERDICT_BROWSER';
  throw new TargetError('outage', `--headed needs a full Chromium, not the headless shell, but ${cause}`);
}

function onPath(variables: Variables): string[] {
  const folders = (variableOf(variables, 'PATH') ?? '').split(delimiter).filter(Boolean);
  return commands.flatMap((command) => folders.map((folder) => join(folder, command + suffix)));
}

const foldersIn = (folder: string, prefix: string) =>
  (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.startsWith(prefix))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(folder, name));

/** Searches Playwright's cache. Its own API names only the revision it shipped with, and not the headless shell. */
function playwrightBrowsers(variables: Variables): string[] {
  const caches = userCacheFolder(variables, process.platform === 'linux');
  const cache = variables.PLAYWRIGHT_BROWSERS_PATH || (caches && join(caches, 'ms-playwright'));
  if (!cache) return [];
  const programs = [
    `chrome-headless-shell${suffix}`,
    `headless_shell${suffix}`,
    `chrome${suffix}`,
    bundled('Google Chrome for Testing'),
    bundled('Chromium'),
  ];
  return [...foldersIn(cache, 'chromium_headless_shell-'), ...foldersIn(cache, 'chromium-')]
    .flatMap((revision) => foldersIn(revision, 'chrome-'))
    .flatMap((folder) => programs.map((program) => join(folder, program)));
}

const bundled = (name: string) => `${name}.app/Contents/MacOS/${name}`;

function applications(variables: Variables): string[] {
  if (process.platform === 'darwin') {
    return ['Google Chrome', 'Chromium', 'Microsoft Edge'].map((name) => join('/Applications', bundled(name)));
  }
  const roots = ['ProgramFiles', 'ProgramFiles(x86)', 'LOCALAPPDATA'].map((name) => variableOf(variables, name));
  return ['Google/Chrome/Application/chrome.exe', 'Microsoft/Edge/Application/msedge.exe'].flatMap((program) =>
    roots.flatMap((root) => (root ? [join(root, program)] : [])),
  );
}
