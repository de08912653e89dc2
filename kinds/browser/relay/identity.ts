/** The certificate that relays show to the browser. Its key never leaves this process, and only its browsers trust it. */

import { createHash, generateKeyPairSync, sign } from 'node:crypto';

const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const publicKeyInfo = publicKey.export({ type: 'spki', format: 'der' });

export const relayKeyHash = createHash('sha256').update(publicKeyInfo).digest('base64');

/** One DER value. Node can read certificates, but not write them. */
function value(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), content]);
}

const sequence = (...parts: Buffer[]) => value(0x30, ...parts);
const integer = (small: number) => value(0x02, Buffer.from([small]));
const identifier = (hex: string) => value(0x06, Buffer.from(hex, 'hex'));
const time = (text: string) => value(0x17, Buffer.from(text));

/** Chromium goes by the key alone, so one certificate serves every host. */
export function relayIdentity(): { cert: string; key: string } {
  const ecdsaWithSha256 = sequence(identifier('2a8648ce3d040302'));
  const commonName = sequence(value(0x31, sequence(identifier('550403'), value(0x0c, Buffer.from('Verdict')))));
  const validity = sequence(time('200101000000Z'), time('491231235959Z'));
  const version3 = value(0xa0, integer(2));
  const signed = sequence(version3, integer(1), ecdsaWithSha256, commonName, validity, commonName, publicKeyInfo);
  const der = sequence(signed, ecdsaWithSha256, value(0x03, Buffer.from([0]), sign('sha256', signed, privateKey)));
  return {
    cert: `-----BEGIN CERTIFICATE-----\n${der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`,
    key: String(privateKey.export({ type: 'pkcs8', format: 'pem' })),
  };
}
