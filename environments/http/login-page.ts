import type { HttpResponse } from './client.ts';

/** Whether a response is an HTML page with a password field. One in a comment or a script is not a field. */
export async function asksForPassword({ headers, body }: HttpResponse, text = body.toString('latin1')) {
  if (!/^[^;]*html/i.test(String(headers['content-type'] ?? 'html')) || !/password/i.test(text)) return false;
  const { Parser } = await import('htmlparser2');
  let found = false;
  new Parser({
    onopentag(name, { type }) {
      found ||= name === 'input' && type?.toLowerCase() === 'password';
    },
  }).end(text);
  return found;
}
