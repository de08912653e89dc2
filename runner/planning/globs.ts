import { posix } from 'node:path';
import picomatch from 'picomatch';

const leavesFolder = (glob: string) => glob.startsWith('../');

/** The files that some globs match, from the repository's root or from the manifest's folder. */
export function filesMatching(globs: string[], files: string[], folder: string): string[] {
  // A bare folder name matches its contents. "(name)" is literal, since some frameworks name folders that way.
  const patternsOf = (glob: string) => {
    const pattern = (leavesFolder(glob) ? posix.join(folder, glob) : glob)
      .replace(/^\.?\/|\/$/g, '')
      .replace(/(?<![@!?*+\\])\(([\w.-]+)\)/g, '\\($1\\)');
    return pattern === '' ? ['**'] : [pattern, ...(glob.includes('*') ? [] : [`${pattern}/**`])];
  };
  const matcherOf = (some: string[]) => {
    const fromRoot = picomatch(some.flatMap(patternsOf), { dot: true });
    const fromFolder = picomatch(some.filter((glob) => !leavesFolder(glob)).flatMap(patternsOf), { dot: true });
    return (file: string) =>
      fromRoot(file) || (folder !== '' && file.startsWith(folder) && fromFolder(file.slice(folder.length)));
  };
  const isWanted = matcherOf(globs.filter((glob) => !glob.startsWith('!')));
  const isExcluded = matcherOf(globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)));
  return files.filter((file) => isWanted(file) && !isExcluded(file));
}
