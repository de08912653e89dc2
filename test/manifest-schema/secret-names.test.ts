import { expect, test } from 'vitest';
import { isSensitiveName, isSensitivePath, type Place } from '../../manifest-schema/secret-names.ts';

const list = (names: string) => names.trim().split(/\s+/);

const cases: [Place, secret: string, ordinary: string][] = [
  [
    'field',
    `jwt pwd pass session session_id sessionId JSESSIONID access_key AccessKeyId STRIPE_KEY stripeKey STRIPE_KEY_2
     credentials signature X-Hub-Signature-256 x-api-key apikey APIKeys PGPASSWORD csrfmiddlewaretoken _csrf user[password]
     password_confirmation passWord clientSecret secret_id id_token tokens set-cookie Proxy-Authorization db_pass otp`,
    `author authority passed compass bypass passenger max_tokens prompt_tokens_details tokenizer key code keys monkey keyboard
     sort_key public_key publicKey issueKey Idempotency-Key TOKEN_URL token_type password_changed_at secretary session_count
     refresh_token_expires_in access-control-allow-credentials www-authenticate signature_algorithm design pin_order sidebar`,
  ],
  ['number', 'password pin otp session_id', 'tokens total_tokens token_count pass session password_length'],
  ['group', 'credentials secrets tokens cookies', 'session auth signature author'],
  [
    'variable',
    'STRIPE_KEY STRIPE_KEY_LIVE FUNCTION_KEY KEY DB_PW DB_PWD PASS GITHUB_PAT API_KEY_ADMIN AUTH_HEADER',
    'PWD OLDPWD TOKEN_URL PASSWORD_FILE KEY_PATH MAX_TOKENS PUBLIC_KEY PROJECT_KEY USE_AUTH COUNTRY_CODE CODE AUTH_HOST',
  ],
  ['query', 'code key sig access_key appid X-Amz-Signature', 'api-version country_code sslkey sort_key page'],
  ['header', 'x-functions-key x-project-key x-auth x-session', 'accept x-author x-request-id'],
  ['request', 'key pin', 'code Idempotency-Key'],
  ['signIn', '#code input[type=password] Passwort #password-file', 'Email #username'],
  ['storage', 'connect.sid authUser _gitea_session', 'sidebar theme author'],
];

test.each(cases)('names in the place %s', (place, secret, ordinary) => {
  expect(list(secret).filter((name) => !isSensitiveName(name, place))).toEqual([]);
  expect(list(ordinary).filter((name) => isSensitiveName(name, place))).toEqual([]);
});

test('a path is read name by name', () => {
  const secret = list("body.users[0].password body.credentials.url body.session.id headers['x-api-key'] body..jwt");
  const ordinary = list('body.key body.error.code body.session.user body.token_type rows[0].sort_key');
  expect(secret.filter((path) => !isSensitivePath(path))).toEqual([]);
  expect(ordinary.filter((path) => isSensitivePath(path))).toEqual([]);
});
