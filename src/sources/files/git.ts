// The files of a git repository, and those files as they were at a commit.
import { realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { encodingOf } from './bytes.js';

function git(folder: string, args: string[], input = ''): { ok: boolean; output: Buffer; complaint: string } {
  const run = process
    .getBuiltinModule('node:child_process')
    .spawnSync('git', ['--literal-pathspecs', '-C', folder, ...args], { input, maxBuffer: 2 ** 31 });
  if ((run.error as NodeJS.ErrnoException | undefined)?.code === 'ENOENT') {
    return { ok: false, output: Buffer.alloc(0), complaint: 'git is not installed' };
  }
  if (run.error) throw run.error;
  return {
    ok: run.status === 0,
    output: run.stdout,
    complaint: run.stderr
      .toString()
      .trim()
      .replace(/^fatal: /, ''),
  };
}

/** The files that hold a text, in the repository of the working directory, other than those that git ignores. Outside a repository, none. */
export function repositoryFilesWith(text: string): string[] {
  const top = git('.', ['rev-parse', '--show-cdup']);
  if (!top.ok) return [];
  const folder = top.output.toString().trim() || '.';
  const found = git(folder, ['grep', '-l', '-z', '-F', '--untracked', '-e', text]).output.toString();
  return found
    .split('\0')
    .filter(Boolean)
    .map((file) => join(folder, file));
}

/** Paths go in and come out relative to the working directory. */
export class GitRevision {
  private constructor(
    private readonly top: string,
    private readonly tree: string,
  ) {}

  /** `folder` is any folder of the repository. */
  static open(ref: string, folder: string): GitRevision {
    const top = git(folder, ['rev-parse', '--show-toplevel']);
    if (!top.ok) throw new Error(`${ref}: no such file or folder, and it cannot be a git ref: ${top.complaint}`);
    let tree = git(folder, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{tree}`]);
    // Before a branch's first commit, HEAD holds no files.
    if (!tree.ok && ref === 'HEAD' && git(folder, ['symbolic-ref', '--quiet', 'HEAD']).ok)
      tree = git(folder, ['hash-object', '-t', 'tree', '--stdin']);
    if (!tree.ok) throw new Error(`${ref}: no such file, folder or git ref (a shallow clone may need to fetch it)`);
    return new GitRevision(top.output.toString().replace(/\r?\n$/, ''), tree.output.toString().trim());
  }

  private run(args: string[], input?: string): Buffer {
    const { ok, output, complaint } = git(this.top, args, input);
    // `git grep` fails without a word when nothing matches.
    if (!ok && complaint) throw new Error(`git ${args[0]}: ${complaint}`);
    return output;
  }

  private inRepository(path: string): string {
    let real: string;
    try {
      real = realpathSync(path);
    } catch {
      // It has been deleted since.
      return join(this.inRepository(dirname(resolve(path))), basename(path)).replaceAll(sep, '/');
    }
    return relative(this.top, real).replaceAll(sep, '/');
  }

  /** The regular files that were at or below a path, each named by way of that path. */
  filesAt(path: string): string[] {
    const inside = this.inRepository(path);
    if (inside.split('/')[0] === '..') throw new Error(`${path}: is outside the git repository ${this.top}`);
    const entries = this.run(['ls-tree', '-r', '-z', this.tree, '--', inside || '.'])
      .toString()
      .split('\0');
    return entries
      .filter((entry) => entry.startsWith('100'))
      .map((entry) => join(path, entry.slice(entry.indexOf('\t') + 1 + inside.length)));
  }

  /** The files that held any of these texts. */
  filesWith(texts: readonly string[]): string[] {
    if (texts.length === 0) return [];
    const found = this.run(['grep', '-l', '-z', '-F', '-f', '-', this.tree], `${texts.join('\n')}\n`).toString();
    return found
      .split('\0')
      .filter(Boolean)
      .map((entry) => relative(realpathSync('.'), join(this.top, entry.slice(this.tree.length + 1))));
  }

  read(files: readonly string[]): { file: string; text: string }[] {
    const wanted = files.filter((file) => !file.includes('\n'));
    const requests = wanted.map((file) => `${this.tree}:${this.inRepository(file)}\n`);
    const output = this.run(['cat-file', '--batch'], requests.join(''));
    let at = 0;
    return wanted.flatMap((file) => {
      const start = output.indexOf('\n', at) + 1;
      const size = / blob (\d+)\n$/.exec(output.toString('utf8', at, start))?.[1];
      at = size === undefined ? start : start + Number(size) + 1;
      const bytes = output.subarray(start, at - 1);
      return size === undefined ? [] : [{ file, text: new TextDecoder(encodingOf(bytes)).decode(bytes) }];
    });
  }
}
