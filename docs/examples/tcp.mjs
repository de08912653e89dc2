// A plug-in for Verdict: tests that send some text to a TCP port, and assert on the reply.
import { connect } from 'node:net';

/** @type {import('verdict-runner').Plugin['targetTypes']} */
export const targetTypes = [
  { name: 'tcp', schemes: ['tcp'], fields: { properties: { url: { type: 'string' } }, required: ['url'] } },
];

/** @type {import('verdict-runner').Plugin['kinds']} */
export const kinds = [
  {
    name: 'tcp',
    targetTypes: ['tcp'],
    spec: {
      properties: {
        send: { type: 'string', description: 'Sent once the connection is open.' },
        until: { type: 'string', minLength: 1, description: 'The reply ends with this. Default: a line feed.' },
      },
    },
    subject: ['ok', 'text', 'error'],
    canPoll: true,
    allowError: (error) => error.type === 'network',
    load: () => ({ open: () => ({ observe }) }),
  },
];

async function observe({ send = '', until = '\n' }, context) {
  const { hostname, port } = new URL(context.target.url);
  context.call = `TCP ${context.target.name}`;
  context.request = { send };
  // The signal fires at the test's timeout, and closes the socket.
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port), signal: context.signal });
  socket.setEncoding('utf8').write(send);
  let text = '';
  for await (const chunk of socket) {
    text += chunk;
    if (text.includes(until)) return { subject: { ok: true, text }, outcome: `${text.length} characters` };
    if (text.length > 1_000_000) throw new Error('the reply is past 1,000,000 characters');
  }
  // Half a reply must not pass for a whole one.
  throw Object.assign(new Error(`the connection closed before ${JSON.stringify(until)} came`), { type: 'outage' });
}
