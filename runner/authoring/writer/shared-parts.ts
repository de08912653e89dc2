/** Writes what generated tests share, fixtures and schemas. Like a test, a part that a person has edited stays as it is. */
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { resolveScalars } from '../../../manifest-schema/source/raw-scalar.ts';
import type { ManifestFile } from '../../../manifest-schema/types.ts';
import { equal, type Fields, fieldsOf } from '../../values/values.ts';
import { withoutUndefined } from './drafts.ts';
import { type Entry, entryOf } from './layout.ts';
import { type OpenFile, partOf } from './manifest-files.ts';
import { isUntouched, marked, type Tool } from './mark.ts';
import { type Item, TextEditor } from './text-editor.ts';

export type SharedParts = Pick<ManifestFile, 'fixtures' | 'schemas'>;

/** The files with the parts in them, and the parts that a person has edited. New ones go to `home`, before its tests. */
export async function withSharedParts(files: OpenFile[], home: OpenFile, parts: SharedParts, by: Tool) {
  let edited = files;
  const kept: string[] = [];
  for (const [section, entries] of Object.entries(parts)) {
    if (Object.keys(entries ?? {}).length === 0) continue;
    const editors = new Map(edited.map((open) => [open.file, new TextEditor(open.part.source.text, new Map())]));
    const added: Item[] = [];
    for (const [name, given] of Object.entries(entries ?? {})) {
      const part = marked(withoutUndefined(given) as Fields, by);
      const partsIn = ({ data }: OpenFile) => fieldsOf(fieldsOf(data)[section]);
      const holder = edited.find((open) => Object.hasOwn(partsIn(open), name));
      if (!holder) {
        added.push([name, part]);
        continue;
      }
      const old = fieldsOf(resolveScalars(partsIn(holder)[name], { sentAsTyped: true }, {}));
      if (fieldsOf(old.generated).by !== by) {
        const message = `"${name}" is taken under "${section}"; rename that, or give another --target`;
        throw new InvalidInput([{ file: holder.file, message }]);
      }
      const editor = editors.get(holder.file) as TextEditor;
      const map = (entryOf(editor.root, section) as Entry).value;
      const entry = entryOf(map, name);
      if (equal(old, part)) continue;
      if (entry && !entry.value.tied && isUntouched(old)) editor.change(map, entry, old, part);
      else kept.push(`${section}.${name}`);
    }
    if (added.length > 0) addTo(editors.get(home.file) as TextEditor, section, added);
    edited = await Promise.all(edited.map((open) => reread(open, (editors.get(open.file) as TextEditor).text)));
  }
  return { files: edited, kept };
}

function addTo(editor: TextEditor, section: string, items: Item[]): void {
  const { root } = editor;
  const existing = entryOf(root, section);
  const neighbour = root.entries[root.entries.findIndex(({ key }) => key === 'tests') - 1] ?? root.entries.at(-1);
  if (existing) editor.append(root, existing, items);
  else editor.insert(root, neighbour as Entry, [[section, Object.fromEntries(items)]]);
}

async function reread(open: OpenFile, text: string): Promise<OpenFile> {
  if (text === open.part.source.text) return open;
  const part = await partOf(open.file, text);
  return { ...open, part, data: part.value as ManifestFile };
}
