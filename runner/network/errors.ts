import { TargetError } from '../errors/target-error.ts';

const meanings: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'the connection was reset',
  EPIPE: 'the connection was closed while sending',
  ETIMEDOUT: 'connecting timed out',
  ENOTFOUND: 'no such host',
  EAI_AGAIN: 'the host name could not be looked up',
  EHOSTUNREACH: 'the host is unreachable',
  ENETUNREACH: 'the network is unreachable',
  UND_ERR_SOCKET: 'the server closed the connection',
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: 'the body is shorter than its Content-Length',
  ERR_SSL_WRONG_VERSION_NUMBER: 'the server does not speak TLS; should the URL be http://?',
};

/** A socket's or TLS's error, saying what happened and where. */
export function networkError(error: unknown, where: string, during = ''): TargetError {
  const { code = 'ENETWORK', message, reason } = error as { code?: string; message: string; reason?: string };
  const untrusted = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET)/.test(code)
    ? "; name its authority in the target's tls.ca"
    : '';
  return new TargetError(
    'network',
    `${where}: ${meanings[code] ?? reason ?? message}${during} (${code})${untrusted}`,
    code,
  );
}
