import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { folderWith } from './verdict.ts';

/** A git repository with these files in its first commit, on `main`. `write` removes a file whose content is null. */
export function repositoryWith(files) {
  const cwd = folderWith();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.test', ...args], { cwd, stdio: 'pipe' })
      .toString()
      .trim();
  const write = (changes) => {
    for (const [name, content] of Object.entries(changes)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      if (content === null) rmSync(join(cwd, name));
      else writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
    }
  };
  const commit = (changes, message = 'change') => {
    write(changes);
    git('add', '.');
    git('commit', '-m', message);
    return git('rev-parse', 'HEAD');
  };
  git('init', '-b', 'main');
  return { cwd, git, write, commit, first: commit(files, 'start') };
}
