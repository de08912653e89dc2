/** The Status page's files. Every URL in them is relative, so that the page works behind a path prefix. */
import script from './app.tsx?inline';
import { iconSvg } from './icon.ts';
import style from './page.css?inline';

export const page = (title: string, body: string, head = '') => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="icon.svg">
<link rel="stylesheet" href="page.css">
${head}</head>
<body>${body}</body>
</html>
`;

const shell = page(
  'Verdict',
  '<noscript><p class="empty">The Status page needs JavaScript.</p></noscript><div id="app"></div><script src="page.js"></script>',
);

export const pageAssets: Record<string, { type: string; body: string }> = {
  '/': { type: 'text/html; charset=utf-8', body: shell },
  '/page.js': { type: 'text/javascript; charset=utf-8', body: script },
  '/page.css': { type: 'text/css; charset=utf-8', body: style },
  '/icon.svg': { type: 'image/svg+xml', body: iconSvg('grey') },
};

/** The form has no `action`, so it posts to the address as it stands, and a link's fragment survives. */
export const signInPage = (failed: boolean) =>
  page(
    'Sign in to Verdict',
    `<main class="sign-in">
<form class="card stack" method="post">
<h1 class="brand">Verdict</h1>
${failed ? '<p class="notice red" role="alert">That is not this server’s token.</p>' : ''}
<label class="stack">Token <input type="password" name="token" autocomplete="current-password" required autofocus></label>
<button class="primary">Sign in</button>
<small>The token is the server’s <code>VERDICT_TOKEN</code>.</small>
</form>
</main>`,
  );
