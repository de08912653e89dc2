/** Writes a curl command for the shells of a platform. In its texts, the name of a variable stands between two NULs. */
import { shellWord } from '../process/shell-words.ts';

export type CurlOption = [flag: string, value?: string];

const mapPieces = (marked: string, text: (piece: string) => string, variable: (name: string) => string) =>
  marked
    .split('\0')
    .map((piece, index) => (index % 2 ? variable(piece) : piece && text(piece)))
    .join('');

function forPosix(options: CurlOption[], url: string): string[] {
  const word = (marked: string) =>
    mapPieces(
      marked,
      (text) => shellWord(text, 'linux'),
      (name) => `"\${${name}}"`,
    ) || "''";
  return ['curl', ...options.flatMap(([flag, value]) => (value === undefined ? flag : [flag, word(value)])), word(url)];
}

/** cmd and PowerShell spell variables differently, so curl reads them itself. Plain `curl` may be a PowerShell alias. */
function forWindows(options: CurlOption[], url: string): string[] {
  const names = new Set<string>();
  const word = (text: string) => shellWord(text, 'win32');
  const words = [...options, ['--url', url]].flatMap(([flag = '', value]) => {
    if (value === undefined) return flag;
    // Joined to its flag, JSON starts bare, as it must for a $ in it to reach curl from both shells.
    if (flag === '--data-raw' && /^[{[][^\0]*\$[^\0]*$/.test(value)) return word(`-d${value}`);
    if (!value.includes('\0')) return [flag, word(value)];
    const template = mapPieces(
      value,
      (text) => text.replaceAll('{{', '\\{{'),
      (name) => names.add(name) && `{{${name}}}`,
    );
    return [flag.replace('--', '--expand-'), word(template)];
  });
  return ['curl.exe', ...[...names].map((name) => `--variable %${name}`), ...words];
}

export const curlLine = (options: CurlOption[], url: string, platform = process.platform) =>
  (platform === 'win32' ? forWindows : forPosix)(options, url).join(' ');
