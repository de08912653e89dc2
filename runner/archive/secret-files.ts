/** Which of a module's files an archive must not hold. */
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { credentialIn } from '../../manifest-schema/credentials.ts';
import { secretsIn } from '../../manifest-schema/in-text/secrets-in.ts';
import { isSensitiveName } from '../../manifest-schema/secret-names.ts';

export const isCode = (file: string) => /\.[cm]?[jt]sx?$/.test(file);

const keyStores =
  /^\.env|^\.(npmrc|netrc|pgpass|htpasswd)$|^id_(rsa|dsa|ecdsa|ed25519)$|^kubeconfig|\.(env|key|p8|p12|pfx|jks|keystore|keytab)$/i;
/** A placeholder, a wrong one on purpose, or the version of a package such as `cookie`. */
const harmless = /^\s*$|\$\{|invalid|wrong|bogus|^[~^]?\d+\.\d+\.\d+/i;

const saysSo = (file: string) => isSensitiveName(basename(file).replace(/(?<=.)\.[^.]*$/, ''), 'variable');

function holdsSecrets(file: string): boolean {
  const text = readFileSync(file, 'utf8');
  return secretsIn(text).some(([start, end]) => !harmless.test(text.slice(start, end)));
}

/** Whether a file of data holds credentials, by its name or by what is in it. */
export const isSecretFile = (file: string) =>
  !isCode(file) && (keyStores.test(basename(file)) || saysSo(file) || holdsSecrets(file));

/** For a published package, where examples and schemas are common, both the name and the content must suggest it. */
export const isSecretFileOfPackage = (file: string) =>
  /^\.(env|npmrc$)/.test(basename(file)) || (/\.(json|ya?ml)$/.test(file) && saysSo(file) && holdsSecrets(file));

/** The line on which code has a credential written out, if it does. */
export function lineOfSecretIn(code: string): number | undefined {
  const found = secretsIn(code).find(([start, end]) => {
    const value = code.slice(start, end);
    const isString = /["'`]/.test(code.charAt(start - 1)) && code[start - 1] === code[end];
    // Under such a name, code also keeps labels, paths and the names of headers.
    const isUnlikeWords = /^[^\s/]\S{5,}$/.test(value) && /[\d!@#%*]/.test(value) && !value.includes('://');
    return isString && isUnlikeWords && !harmless.test(value);
  });
  const line = found ? code.slice(0, found[0]).split('\n').length : code.split('\n').findIndex(credentialIn) + 1;
  return line || undefined;
}
