import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from './verdict.ts';

/** A private authority, with a server certificate for loopback and `secure.test`, and a client certificate. All as PEM. */
export function certificates() {
  const cwd = folderWith();
  const make = (name, ...options) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    execFileSync(
      'openssl',
      ['req', '-x509', ...key, '-out', `${name}.pem`, '-days', '2', '-subj', `/CN=${name}`, ...options],
      { cwd, stdio: 'ignore' },
    );
    return {
      cert: readFileSync(join(cwd, `${name}.pem`), 'utf8'),
      key: readFileSync(join(cwd, `${name}.key`), 'utf8'),
    };
  };
  const ca = make('authority').cert;
  const signed = ['-CA', 'authority.pem', '-CAkey', 'authority.key'];
  return {
    ca,
    server: make('server', ...signed, '-addext', 'subjectAltName=IP:127.0.0.1,DNS:secure.test'),
    client: make('client', ...signed),
  };
}
