import type { Variables } from '../../environments/environment.ts';

/** Proxy variables are left out: proxy addresses are passed as switches, and their passwords stay with the relay. */
const needed = new Set(
  [
    'PATH HOME USER LOGNAME',
    // Language and time, which pages show.
    'LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME LOCALE_ARCHIVE TZ TZDIR',
    // Libraries, fonts, certificates and the sandbox's helper, where they are not in the usual places.
    'LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH NIX_LD NIX_LD_LIBRARY_PATH',
    'FONTCONFIG_FILE FONTCONFIG_PATH FONTCONFIG_SYSROOT SSL_CERT_DIR SSL_CERT_FILE CHROME_DEVEL_SANDBOX',
    'XDG_CACHE_HOME XDG_CONFIG_DIRS XDG_CONFIG_HOME XDG_DATA_DIRS XDG_DATA_HOME',
    // A snap or a flatpak starts through the user's bus.
    'XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS',
    // macOS.
    '__CF_USER_TEXT_ENCODING',
    // Windows.
    'SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS COMPUTERNAME',
    'USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA ALLUSERSPROFILE PROGRAMDATA',
    'PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 COMMONPROGRAMFILES COMMONPROGRAMFILES(X86) COMMONPROGRAMW6432',
  ].flatMap((names) => names.split(' ')),
);

/** The variables passed to Chromium. It runs untrusted code, and the others may be credentials. */
export function browserVariables(
  variables: Variables,
  temporaryFolder: string,
  platform = process.platform,
): Variables {
  const isWindows = platform === 'win32';
  const kept = Object.entries(variables).filter(([name]) => needed.has(isWindows ? name.toUpperCase() : name));
  const temporary = isWindows ? { TEMP: temporaryFolder, TMP: temporaryFolder } : { TMPDIR: temporaryFolder };
  return { ...Object.fromEntries(kept), ...temporary };
}
