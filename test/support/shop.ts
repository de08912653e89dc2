import { randomUUID } from 'node:crypto';
import { serve } from './servers.ts';

/**
 * Starts an application with what the sample tracker lacks: roles, a CSRF form, uploads and two users. Each of them is
 * wrong in one way if `isBroken`. Gives the variables that the recipes read.
 */
export async function startShop(isBroken) {
  const [admin, member, ann, bob] = Array.from({ length: 4 }, () => randomUUID());
  const sessions = new Map();
  const notes = [];
  let uploaded: Buffer;

  const { url } = await serve(async ({ method, path, headers, body, bytes }, response) => {
    const form = Object.fromEntries(new URLSearchParams(body));
    const session = sessions.get(headers.cookie);
    const page = (html, status = 200) => response.writeHead(status, { 'content-type': 'text/html' }).end(html);
    const toNotes = () => response.writeHead(303, { location: '/notes' }).end();
    const begin = (value) => {
      const cookie = `session=${randomUUID()}`;
      sessions.set(cookie, value);
      response.setHeader('set-cookie', cookie);
      return value;
    };

    switch (`${method} ${path}`) {
      case 'GET /api/users':
      case 'GET /api/orders': {
        const token = headers.authorization?.replace('Bearer ', '');
        if (![admin, member].includes(token)) return page('Sign in', 401);
        return path === '/api/users' && token !== admin && !isBroken ? page('Forbidden', 403) : [];
      }
      case 'GET /contact':
        return page(`<form><input type="hidden" name="_csrf" value="${begin({ csrf: randomUUID() }).csrf}"></form>`);
      case 'POST /contact':
        return isBroken || (session && form._csrf === session.csrf) ? page('Thank you') : page('Forbidden', 403);
      case 'POST /files':
        uploaded = Buffer.from(await (await new Response(bytes, { headers }).formData()).get('upload').arrayBuffer());
        return { id: 1 };
      case 'GET /files/1':
        return response.setHeader('content-type', 'text/csv').end(isBroken ? uploaded.subarray(0, -1) : uploaded);
      case 'GET /login':
        return page(`<form method="post"><label>User <input name="user"></label>
          <label>Password <input name="password" type="password"></label><button>Sign in</button></form>`);
      case 'POST /login':
        if (form.password !== { ann, bob }[form.user]) return page('Wrong password', 401);
        begin({ user: form.user });
        return toNotes();
      case 'GET /notes': {
        const items = notes
          .filter(({ owner, isShared }) => owner === session.user || isShared || isBroken)
          .map(({ text }) => `<li>${text} <button name="share" value="${text}" aria-label="Share ${text}">+</button>`);
        return page(`<p>Signed in as ${session.user}</p><form method="post">
          <label>Note <input name="text"></label><button>Save</button><ul>${items.join('')}</ul></form>`);
      }
      case 'POST /notes':
        if (form.share) notes.find(({ text }) => text === form.share).isShared = true;
        else notes.push({ owner: session.user, text: form.text });
        return toNotes();
      default:
        return page('Not found', 404);
    }
  });
  return { APP_URL: url, ADMIN_TOKEN: admin, MEMBER_TOKEN: member, ANN_PASSWORD: ann, BOB_PASSWORD: bob };
}
