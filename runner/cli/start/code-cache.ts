/** V8's compiled code for one installed build, kept in the user's cache folder. It is only an aid, so no failure here is an error. */
import { accessSync, constants, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { userCacheFolder } from '../../files/cache-folder.ts';
import { makeFolder } from '../../files/folders.ts';

const mostBuilds = 10;

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** What is in it is run, so a folder that another user could write to is not used. */
function isOwn(folder: string): boolean {
  const { uid, mode } = statSync(folder);
  return !process.getuid || (uid === process.getuid() && (mode & 0o022) === 0);
}

/** Under sudo, HOME may still be the user's. A folder that root made there would shut that user out. */
function isInAnothersFolder(path: string): boolean {
  const uid = statSync(path, { throwIfNoEntry: false })?.uid;
  if (uid === undefined) return dirname(path) !== path && isInAnothersFolder(dirname(path));
  return uid !== 0 && uid !== process.getuid?.();
}

export class CodeCache {
  private constructor(readonly folder: string) {}

  /** On Node 20, cached code keeps the path that it was first loaded from, so each installation has its own. */
  static open(build: string, installation: string): CodeCache | undefined {
    return attempt(() => {
      const caches = userCacheFolder(process.env);
      const all = caches && join(caches, 'verdict');
      if (!all || isInAnothersFolder(all)) return undefined;
      makeFolder(all, 0o700);
      const name = [build, process.version, process.arch, crc32(installation)].join('-');
      return isOwn(all) ? new CodeCache(join(all, name)) : undefined;
    });
  }

  get isWritable(): boolean {
    return attempt(() => accessSync(dirname(this.folder), constants.W_OK) ?? true) ?? false;
  }

  /** V8 crashes on a damaged cache, so each file ends with a checksum. */
  read(name: string): Buffer | undefined {
    const file = attempt(() => readFileSync(join(this.folder, name)));
    const data = file?.subarray(0, -4);
    return data?.length && crc32(data) === file?.readUInt32BE(data.length) ? data : undefined;
  }

  write(name: string, data: Buffer): void {
    const checksum = Buffer.alloc(4);
    checksum.writeUInt32BE(crc32(data));
    const file = join(this.folder, name);
    const temporary = `${file}.${process.pid}`;
    try {
      makeFolder(this.folder, 0o700);
      writeFileSync(temporary, Buffer.concat([data, checksum]));
      renameSync(temporary, file);
    } catch {
      // On a full disk, every start would leave one more.
      attempt(() => rmSync(temporary));
    }
  }

  dropOldBuilds(): void {
    const all = dirname(this.folder);
    attempt(() => {
      const builds = readdirSync(all)
        .filter((name) => /^[0-9a-f]{12}-v\d/.test(name))
        .map((name) => ({ path: join(all, name), time: statSync(join(all, name)).mtimeMs }));
      for (const { path } of builds.sort((a, b) => b.time - a.time).slice(mostBuilds))
        rmSync(path, { recursive: true });
    });
  }
}
