import picomatch from 'picomatch';

/** The files that some globs match, from the repository's root or from the manifest's folder. */
export function filesMatching(globs: string[], files: string[], folder: string): string[] {
  // A bare folder name matches its contents. "(name)" is literal, since some frameworks name folders that way.
  const tidy = (glob: string) =>
    glob
      .replace(/^\.?\//, '')
      .replace(/\/$/, '')
      .replace(/(?<![@!?*+\\])\(([\w.-]+)\)/g, '\\($1\\)');
  const wanted = globs
    .filter((glob) => !glob.startsWith('!'))
    .flatMap((glob) => [tidy(glob), `${tidy(glob)}${glob.includes('*') ? '' : '/**'}`]);
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => tidy(glob.slice(1)));
  const matches = picomatch(wanted, { dot: true, ignore });
  return files.filter(
    (file) => matches(file) || (folder !== '' && file.startsWith(folder) && matches(file.slice(folder.length))),
  );
}
