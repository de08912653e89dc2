import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A private authority, with a server certificate for loopback and `secure.test`, and a client certificate. All as PEM. */
export function certificatesIn(cwd, days = 2) {
  const make = (name, ...options) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    execFileSync(
      'openssl',
      ['req', '-x509', ...key, '-out', `${name}.pem`, '-days', String(days), '-subj', `/CN=${name}`, ...options],
      { cwd, stdio: 'ignore' },
    );
    return {
      cert: readFileSync(join(cwd, `${name}.pem`), 'utf8'),
      key: readFileSync(join(cwd, `${name}.key`), 'utf8'),
    };
  };
  const ca = make('authority').cert;
  const signed = ['-CA', 'authority.pem', '-CAkey', 'authority.key'];
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1,DNS:secure.test'];
  const server = make('server', ...signed, ...names);
  /** The server's certificate, signed again to end at once. */
  const expired = () => {
    const openssl = (args, input?) => execFileSync('openssl', args, { cwd, input, encoding: 'utf8', stdio: 'pipe' });
    const request = openssl(['req', '-new', '-key', 'server.key', '-subj', '/CN=server', ...names]);
    return { ...server, cert: openssl(['x509', '-req', ...signed, '-copy_extensions', 'copy', '-days', '0'], request) };
  };
  return {
    ca,
    server,
    expired,
    client: make('client', ...signed),
  };
}
