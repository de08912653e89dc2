/** The one way in which a test gets into a manifest. Nothing here touches the disk but to read. */

import { resolve } from 'node:path';
import type { Secrets } from '../../../environments/secrets.ts';
import type { Registry } from '../../../kinds/definition.ts';
import type { FileReader } from '../../../manifest-schema/input-files.ts';
import { InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import { placeOf } from '../../../manifest-schema/tests.ts';
import type { Manifest, Requirement, Test, WrittenTest } from '../../../manifest-schema/types.ts';
import { assembleManifest } from '../../../manifest-schema/validate.ts';
import { builtIn } from '../../registry/built-in.ts';
import { equal } from '../../values/values.ts';
import { checkedTests, type Draft, typedForm } from './drafts.ts';
import { type Entry, entryOf } from './layout.ts';
import { homeFirst, type OpenFile, openFiles, partOf } from './manifest-files.ts';
import { isUntouched, marked, type Tool } from './mark.ts';
import { attachRemarks } from './remarks.ts';
import type { Comments } from './render.ts';
import { type SharedParts, withSharedParts } from './shared-parts.ts';
import { type Item, TextEditor } from './text-editor.ts';

/** Tests to add to a manifest. It does not depend on what the files hold, so it can wait for approval. */
export interface Change {
  /** The manifest's files and folders. */
  paths: string[];
  /** Where new tests go. By default, to the file that has their requirement's last test, or else the first. */
  file?: string;
  /** Needed to start a manifest; that of an existing one must be the same. */
  project?: string;
  drafts: Draft[];
  /** Marks the tests as generated. A draft that is marked already keeps its tool and its count of reviews. */
  by?: Tool;
  /** What the drafts need beside themselves. It takes `by`. */
  shared?: SharedParts;
  /** Added to the manifest where it lists requirements, or has no tests yet. */
  requirements?: Record<string, Requirement>;
  /** `requirements` has those of the manifest's own tests too, so it may start the list. */
  startsList?: boolean;
  /** Whether a draft may take the place of an unedited test by the same tool. Without this, a taken key is invalid. */
  mayReplace?: (existing: Test, draft: Test) => boolean;
  /** Whether a draft takes an existing test's place whoever wrote it. It needs `mayReplace`. */
  mustReplace?: (existing: Test) => boolean;
  /** Gives the manifest's files, in place of the disk. */
  read?: (file: string) => Buffer | undefined;
  /** Gives the files that its tests name, in place of the disk. */
  readFile?: FileReader;
  /** No test may hold one of these. */
  secrets?: Secrets;
  /** By default the manifest may have only the built-in kinds. */
  registry?: Registry;
}

/** The keys of the drafts, by what becomes of them. A test is `kept` when it is not the tool's to replace. */
type Outcome = Record<'added' | 'updated' | 'unchanged' | 'kept', string[]>;

export interface Proposal extends Outcome {
  /** The files that would change. `before` is undefined for a new one. */
  files: { file: string; before?: string; after: string }[];
  /** The manifest as it would be. */
  manifest: Manifest;
  /** The fixtures and schemas that stay as a person has edited them. */
  keptParts?: string[];
}

/** Works out a change. Throws `InvalidInput` unless the manifest is valid before it, and after. */
export async function propose(change: Change): Promise<Proposal> {
  const { registry = builtIn, readFile } = change;
  const { shared, by, drafts, file } = change;
  const opened = await openFiles([...change.paths, ...(file ? [file] : [])], registry, change.project, change.read);
  const [home] = homeFirst(opened, drafts[0]?.test, file);
  const { files, kept } =
    shared && by && home ? await withSharedParts(opened, home, shared, by) : { files: opened, kept: [] };
  const before = await assembleManifest(
    files.map(({ part }) => part),
    registry,
    { readFile },
  );
  if (change.project !== undefined && change.project !== before.project) {
    const message = `this manifest is of the project "${before.project}", not "${change.project}"`;
    throw new InvalidInput([{ file: files[0]?.file, message }]);
  }
  const tests = await checkedTests(
    change.drafts.map(({ test }) => test),
    registry,
    change.secrets,
    { beside: homeFirst(files, change.drafts[0]?.test, change.file), readFile },
  );
  const edit = new ManifestEdit(files, before, change);
  for (const [index, test] of tests.entries()) edit.place(test, change.drafts[index]);
  return { ...(await edit.finish()), keptParts: kept };
}

class ManifestEdit {
  readonly #outcome: Outcome = { added: [], updated: [], unchanged: [], kept: [] };
  readonly #homes = new Map<string, { open: OpenFile; index: number; test: Test }>();
  readonly #fileOfRequirement = new Map<string, OpenFile>();
  readonly #editors = new Map<OpenFile, TextEditor>();
  readonly #additions = new Map<OpenFile, Item[]>();
  readonly #written = new Map<string, WrittenTest>();
  readonly #comments: Comments = new Map();

  constructor(
    readonly files: OpenFile[],
    readonly before: Manifest,
    readonly change: Change,
  ) {
    const bySource = new Map<unknown, OpenFile>(files.map((open) => [open.part.source, open]));
    for (const test of before.tests) {
      const open = bySource.get(test.origin?.source) as OpenFile;
      this.#homes.set(test.key, { open, index: Number(test.origin?.path[1]), test });
      this.#fileOfRequirement.set(test.requirement, open);
    }
  }

  place(draft: Test, { comment, remarks = [], onlyReplaces }: Partial<Draft> = {}): void {
    const { mayReplace, file } = this.change;
    const home = this.#homes.get(draft.key);
    const by = draft.generated?.by ?? this.change.by;
    const typed = this.#typed(draft);
    const test = by ? marked(typed, by, draft.generated?.reviews ?? home?.test.generated?.reviews) : typed;
    this.#comments.set(test, { [test.enabled === false ? 'enabled' : 'name']: comment });
    attachRemarks(test, remarks, this.#comments);
    if (!home && onlyReplaces) this.#outcome.kept.push(test.key);
    else if (!home) {
      const named = file && this.files.find((open) => resolve(open.file) === resolve(file));
      const open = named || this.#fileOfRequirement.get(draft.requirement) || this.#firstWithTests;
      const items = this.#additions.get(open) ?? [];
      items.push([items.length, test]);
      this.#additions.set(open, items);
      this.#record('added', test);
    } else if (!mayReplace) {
      const message = `duplicate key: "${test.key}" is already used here`;
      throw new InvalidInput([{ ...placeOf(home.test, ['key']), code: 'duplicate-key', message }]);
    } else if (equal(this.#typed(home.test), test)) this.#outcome.unchanged.push(test.key);
    else if (
      !this.change.mustReplace?.(home.test) &&
      (home.test.generated?.by !== by || !isUntouched(this.#typed(home.test)) || !mayReplace(home.test, draft))
    ) {
      this.#outcome.kept.push(test.key);
    } else {
      const editor = this.#editorOf(home.open);
      const list = this.#entry(home.open, 'tests').value;
      const entry = entryOf(list, home.index);
      // No tool writes an anchor, so a person has been here.
      if (!entry || entry.value.tied) this.#outcome.kept.push(test.key);
      else {
        editor.change(list, entry, this.#typed(home.test), test);
        this.#record('updated', test);
      }
    }
  }

  async finish(): Promise<Proposal> {
    this.#listRequirements();
    for (const [open, items] of this.#additions) {
      const editor = this.#editorOf(open);
      editor.append(editor.root, this.#entry(open, 'tests'), items);
    }
    const files: Proposal['files'] = [];
    const parts = [];
    for (const open of this.files) {
      const text = this.#editors.get(open)?.text ?? open.part.source.text;
      const after = (open.content?.startsWith('\uFEFF') ? '\uFEFF' : '') + text;
      if (after !== open.content) files.push({ file: open.file, before: open.content, after });
      const isSame = text === open.part.source.text;
      parts.push(isSame ? open.part : await partOf(open.file, text).catch(() => this.#giveUp(open)));
    }
    const { readFile } = this.change;
    const manifest = await assembleManifest(parts, this.before.registry, { readFile }).catch((error) => {
      // The lines are those of a text that is never written.
      throw new InvalidInput(problemsOf(error).map(({ file, message, code }) => ({ file, message, code })));
    });
    const isAsMeant = (test: Test) => {
      const meant = this.#written.get(test.key);
      return meant ? equal(this.#typed(test), meant) : equal(test.written, this.#homes.get(test.key)?.test.written);
    };
    if (manifest.tests.length !== this.#homes.size + this.#outcome.added.length || !manifest.tests.every(isAsMeant)) {
      this.#giveUp(files[0]);
    }
    return { files, manifest, ...this.#outcome };
  }

  /** A file of routines or fixtures alone has no list to add to. */
  get #firstWithTests(): OpenFile {
    return this.files.find(({ data }) => data.tests) ?? (this.files[0] as OpenFile);
  }

  #typed = (test: Test) => typedForm(test, this.before.registry);

  #listRequirements(): void {
    const { requirements: listed, tests } = this.before;
    // Once some are listed, all must be.
    if (!listed && tests.length > 0 && (!this.change.startsList || this.#written.size === 0)) return;
    const used = new Set([...tests, ...this.#written.values()].map((test) => test.requirement));
    const items: Item[] = Object.entries(this.change.requirements ?? {}).filter(
      ([id]) => used.has(id) && !Object.hasOwn(listed ?? {}, id),
    );
    const open = this.files.find(({ data }) => data.requirements) ?? this.#firstWithTests;
    if (items.length === 0) return;
    const editor = this.#editorOf(open);
    if (listed) editor.append(editor.root, this.#entry(open, 'requirements'), items);
    else editor.insert(editor.root, this.#entry(open, 'project'), [['requirements', Object.fromEntries(items)]]);
  }

  #record(outcome: 'added' | 'updated', test: WrittenTest): void {
    this.#outcome[outcome].push(test.key);
    this.#written.set(test.key, test);
  }

  #editorOf(open: OpenFile): TextEditor {
    const editor = this.#editors.get(open) ?? new TextEditor(open.part.source.text, this.#comments);
    this.#editors.set(open, editor);
    return editor;
  }

  #entry(open: OpenFile, key: string): Entry {
    return entryOf(this.#editorOf(open).root, key) ?? this.#giveUp(open);
  }

  #giveUp(open?: { file: string }): never {
    const message = 'this file cannot be added to without changing what it holds; write the tests to another file';
    throw new InvalidInput([{ file: open?.file, message }]);
  }
}
