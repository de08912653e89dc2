/** Enforces the connection parameters that pg ignores. */
import type pg from 'pg';
import type { Settings } from './settings.ts';

/**
 * Ends a login that `channel_binding` or `require_auth` forbids. It must listen before the driver does, so that the
 * socket is closed by the time that the driver would answer with the password.
 */
export function guardLogin(connection: pg.Connection, { demands, ssl }: Settings): void {
  const { channel_binding, require_auth } = demands;
  if (channel_binding !== 'require' && !require_auth) return;
  const refuse = (message: string) => {
    connection.emit('error', new Error(message));
    connection.stream.destroy();
  };
  let isChecked = false;
  const check = (method: string, isBound = false) => {
    const offer = method === 'none' ? 'does not authenticate itself' : `asks for ${method} authentication`;
    if (channel_binding === 'require' && !isBound)
      refuse(`channel_binding is required, but the server ${offer}, without it`);
    else if (require_auth && require_auth.split(/[!,]/).includes(method) === require_auth.startsWith('!'))
      refuse(`require_auth is ${require_auth}, but the server ${offer}`);
    isChecked = true;
  };
  let owesProof = false;
  connection.on('authenticationCleartextPassword', () => check('password'));
  connection.on('authenticationMD5Password', () => check('md5'));
  connection.on('authenticationSASL', ({ mechanisms }) => {
    check('scram-sha-256', Boolean(ssl) && mechanisms.includes('SCRAM-SHA-256-PLUS'));
    owesProof = true;
  });
  // The driver verifies the server's proof if it is sent, but does not notice when it is missing.
  connection.on('authenticationSASLFinal', () => {
    owesProof = false;
  });
  connection.once('readyForQuery', () => {
    if (owesProof) refuse('the server ended the SCRAM login without proving that it knows the password');
    else if (!isChecked) check('none');
  });
}

/** There is only one host, so `target_session_attrs` cannot choose a server; it can only reject this one. */
export async function checkSession(client: pg.Client, { demands }: Settings): Promise<void> {
  const wanted = demands.target_session_attrs ?? 'any';
  if (wanted === 'any' || wanted === 'prefer-standby') return;
  const { rows } = await client.query(
    "SELECT pg_catalog.pg_is_in_recovery() AS standby, pg_catalog.current_setting('transaction_read_only') AS reads",
  );
  const found = [rows[0].standby ? 'standby' : 'primary', rows[0].reads === 'on' ? 'read-only' : 'read-write'];
  if (!found.includes(wanted))
    throw new Error(`target_session_attrs is ${wanted}, but the session is ${found[1]}, on a ${found[0]}`);
}
