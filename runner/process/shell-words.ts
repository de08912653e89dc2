/** Writes the words of a command line that a person pastes into a shell. */

const posixWord = (text: string) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** One word that cmd and PowerShell read alike. Double quotes, doubled within, are all the quoting that they share. */
function windowsWord(text: string): string {
  if (/^(--?[a-z][\w-]*|[a-z.][\w+=:./\\-]*)$/i.test(text)) return text;
  // These are made here because Unicode classes would slow every start.
  /** Where a shell would start to read a variable between double quotes. The bytes of a URL, such as %C3, name none. */
  const variableStart = /\$(?=[\p{L}\p{Nd}_{($?^:])|%(?![A-F]\d)(?=[\p{L}_])/giu;
  /** Backslashes that a program started by cmd would take for escapes. */
  const escaping = /\\+(?="|$)/g;
  /** PowerShell ends a string at curly quotes too, and cmd ends the command at a line break. */
  const needsEscape = /[`“”„\p{Cc}]/gu;
  const inside = text.replaceAll('"', '""');
  if ([variableStart, escaping, needsEscape].every((pattern) => text.search(pattern) < 0)) return `"${inside}"`;
  // A word that starts bare may step out of its quotes, which parts a $ or a % from the name after it.
  const [, start, rest = '', end] = /^([./\\-]*[a-z])(.*?)(\\*)$/is.exec(inside) ?? [];
  const isShared = start && text.search(needsEscape) < 0 && !/\\"|\$[{($?^:]/.test(text);
  if (isShared) return `${start}"${rest.replace(new RegExp(`(${variableStart.source})(.)`, 'giu'), '$1"$2"')}"${end}`;
  // They share no spelling for the rest. This is PowerShell's, which is still one word, and only text, to cmd.
  const escaped = inside
    .replace(needsEscape, (sign) => (/\p{Cc}/u.test(sign) ? `\0${sign.charCodeAt(0)})` : `\`${sign}`))
    .replaceAll('$', '`$')
    .replaceAll('\0', '$([char]')
    .replace(/%(?=[\p{L}_])|\\(?="|$)/gu, '$&$()');
  return `"${escaped}"`;
}

/** One word of a command: for cmd and PowerShell on Windows, and elsewhere for a POSIX shell. */
export const shellWord = (text: string, platform = process.platform) =>
  platform === 'win32' ? windowsWord(text) : posixWord(text);

/** A line of Windows words without their quoting, in which to look for a secret that the quoting has broken up. */
export const withoutWindowsQuoting = (line: string) => line.replace(/`(.)|"(")?|\$\(\)/g, '$1$2');
