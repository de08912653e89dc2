/** What one file asks for, as it is written. */
import { type Node, parseSync, Visitor } from 'oxc-parser';

export interface Imports {
  specifiers: string[];
  /** Relative references that may be to a file, such as a stylesheet's. It is no problem if one leads nowhere. */
  mentions: string[];
  /** Why the file may import more than is listed, such as `a computed import`. */
  doubt?: string;
}

export const scriptEnding = /(\.d)?\.[cm]?[jt]sx?$/;
const component = /\.(vue|svelte|astro)$/;
const markup = /\.(s?css|sass|less|html?|mdx)$/;

export const mayImport = (file: string) => scriptEnding.test(file) || component.test(file) || markup.test(file);

export function importsOf(file: string, text: string): Imports {
  if (scriptEnding.test(file)) return ofScript(file, text);
  const references = text.matchAll(
    /(?:\b(?:import|use|forward|from|src=|href=)\s*["']|url\(\s*["']?)([^\s"')]{1,500})/g,
  );
  const mentions = Array.from(references, ([, path = '']) => path);
  if (!component.test(file)) return { specifiers: [], mentions };
  const blocks = text.matchAll(/<script\b(?![^>]*json)(?:[^>"]|"[^"]*")*>(.*?)<\/script>|^---\r?\n(.*?)\n---/gs);
  const code = Array.from(blocks, ([, script, frontMatter]) => script ?? frontMatter).join('\n;');
  const ofCode = ofScript(/lang=["'][jt]sx/.test(text) ? 'a.tsx' : 'a.ts', code);
  return { ...ofCode, mentions: [...mentions, ...ofCode.mentions] };
}

/** The parser lists a module's plain imports cheaply. Its syntax tree costs far more, so it is read only for these. */
const needsTree = /\b(require|createRequire)\b|\bimport\s*[(./]|\bexport\s*\{\s*\}/;

/** The text before the first unindented line after the last word that could begin an import. It is mostly a few lines. */
function headOf(text: string): string {
  // Its result can be given any name.
  if (text.includes('createRequire')) return text;
  const last = [...text.matchAll(/\b(?:import|require)\b|\bfrom\s*["'/]/g)].at(-1)?.index ?? 0;
  const end = text.slice(last).search(/\n[a-z]/i);
  return end < 0 ? text : text.slice(0, last + end);
}

function ofScript(file: string, text: string): Imports {
  // Many projects write JSX in files that end in .js.
  const options = { lang: /\.[cm]?js$/.test(file) ? 'jsx' : undefined, sourceType: 'unambiguous' } as const;
  let parsed = parseSync(file, headOf(text), options);
  // The head may end inside a statement.
  if (parsed.errors.length > 0) parsed = parseSync(file, text, options);
  const { staticImports, staticExports } = parsed.module;
  const requests = [...staticImports, ...staticExports.flatMap(({ entries }) => entries)];
  const imports: Imports = {
    specifiers: requests.flatMap(({ moduleRequest }) => moduleRequest?.value ?? []),
    mentions: Array.from(text.matchAll(/^\/\/\/ *<reference path=["']([^"']+)/gm), ([, path = '']) => path),
  };
  if (parsed.errors.length > 0) imports.doubt = 'syntax that cannot be parsed';
  if (!needsTree.test(text)) return imports;

  const add = (argument?: Node | null) => {
    const specifier = argument ? constantOf(argument) : undefined;
    if (specifier !== undefined) imports.specifiers.push(specifier);
    else imports.doubt ??= 'a computed import';
  };
  const sourceOf = ({ start, end }: Node) => (end - start < 80 ? text.slice(start, end) : '');
  const made = text.matchAll(/(?<![\w$])([\w$]+)\s*(?::\s*[\w.]+\s*)?=\s*(?:\w+\.)?createRequire\(/g);
  const loaders = new Set(['require', 'module.require', 'import.meta', ...Array.from(made, ([, name]) => name)]);
  new Visitor({
    ImportExpression: ({ source }) => add(source),
    ExportNamedDeclaration: ({ source }) => void (source && add(source)),
    TSImportType: ({ source }) => add(source),
    TSExternalModuleReference: ({ expression }) => add(expression),
    CallExpression({ callee, arguments: [first] }) {
      const name = sourceOf(callee);
      if (loaders.has(name.replace(/\.resolve$/, '')) || /^(\w+\.)?createRequire\(.*\)$/.test(name)) add(first);
      else if (/^(require\.context|import\.meta\.glob\w*)$/.test(name)) add(undefined);
    },
    NewExpression({ callee, arguments: [first, base] }) {
      const path =
        first && base && sourceOf(callee) === 'URL' && sourceOf(base) === 'import.meta.url' && constantOf(first);
      if (path) imports.mentions.push(path);
    },
  }).visit(parsed.program);
  return imports;
}

function constantOf(node: Node): string | undefined {
  if (node.type === 'Literal') return typeof node.value === 'string' ? node.value : undefined;
  return node.type === 'TemplateLiteral' && node.expressions.length === 0
    ? (node.quasis[0]?.value.cooked ?? undefined)
    : undefined;
}
