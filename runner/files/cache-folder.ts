import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

type Variables = Record<string, string | undefined>;

function homeOf({ HOME }: Variables): string {
  try {
    return HOME ?? homedir();
  } catch {
    // A container may run as a user that the system has no entry for.
    return '';
  }
}

/** Where the user's programs keep their caches, if anywhere. On macOS and Windows, not all of them follow XDG. */
export function userCacheFolder(variables: Variables, followsXdg = true): string | undefined {
  const { XDG_CACHE_HOME = '', LOCALAPPDATA } = variables;
  if (followsXdg && isAbsolute(XDG_CACHE_HOME)) return XDG_CACHE_HOME;
  if (process.platform === 'win32' && LOCALAPPDATA) return LOCALAPPDATA;
  const home = homeOf(variables);
  if (!isAbsolute(home)) return undefined;
  if (process.platform === 'darwin') return join(home, 'Library', 'Caches');
  return join(home, process.platform === 'win32' ? 'AppData/Local' : '.cache');
}
