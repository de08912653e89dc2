import { hash } from 'node:crypto';
import type { VNode } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { visible } from '../../values/plain-text.ts';
import style from '../components/style/index.css?inline';
import { escapeMarkup } from '../markup.ts';
import script from './script.ts?inline';

const allowed = (text: string) => `'sha256-${hash('sha256', text, 'base64')}'`;

/** A page that needs no other file. Its policy lets it run its own script and style, and fetch nothing. */
export function htmlFile(title: string, body: VNode): string {
  const policy = `default-src 'none'; img-src data:; style-src ${allowed(style)}; script-src ${allowed(script)}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeMarkup(visible(title))}</title>
<style>${style}</style>
</head>
<body>${renderToString(body)}<script>${script}</script></body>
</html>\n`;
}
