/** Finds the platform behind a checkout's remote, and the token that may be sent there. */
import type { Variables } from '../../environments/environment.ts';
import { HttpClient } from '../../environments/http/client.ts';
import { basicCredentials } from '../../environments/http/oauth.ts';
import { Secrets } from '../../environments/secrets.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Checkout } from '../planning/git.ts';
import { fieldsOf, textIn } from '../values/values.ts';
import { Api } from './api.ts';
import { Azure } from './azure.ts';
import { repositoryInCi } from './ci.ts';
import { Gitea, GitHub } from './github.ts';
import type { Platform } from './platform.ts';
import { isAzureCloud, type Remote, remoteOf } from './remote.ts';

export class NoToken extends InvalidInput {}

export interface Connection {
  platform: Platform;
  /** Where git fetches and pushes, and its Authorization header, if that place is the platform's. */
  git: { url: string; authorization?: string };
  secrets: Secrets;
}

type Service = { kind: 'github' | 'gitea' | 'azure'; apiRoot: string };

const originOf = (url = '') => URL.parse(url)?.origin;

export async function connect(checkout: Checkout | undefined, variables: Variables): Promise<Connection> {
  const { remote, url } = locate(checkout, variables);
  const secrets = new Secrets();
  const http = new HttpClient({ variables }, secrets);
  const { kind, apiRoot } = await serviceOf(remote, http, variables);
  const token = tokenFor(remote, kind, variables);
  secrets.add(token);

  const basic = `Basic ${basicCredentials(kind === 'azure' ? '' : 'x-access-token', token)}`;
  // Azure DevOps takes a personal token as a password, and a job's token or another JWT as a bearer.
  const azure = token === variables.SYSTEM_ACCESSTOKEN || token.includes('.') ? `Bearer ${token}` : basic;
  const headers = {
    // Without this, a token that has expired is answered with a redirect to a sign-in page, not with 401.
    azure: { authorization: azure, 'x-tfs-fedauthredirect': 'Suppress' },
    github: { authorization: `Bearer ${token}` },
    gitea: { authorization: `token ${token}` },
  };
  const api = new Api(http, apiRoot, headers[kind]);
  const isThere = [remote.root, apiRoot].map(originOf).includes(originOf(url));
  return {
    platform: new { azure: Azure, github: GitHub, gitea: Gitea }[kind](api, remote.name),
    git: { url, authorization: isThere ? (kind === 'azure' ? azure : basic) : undefined },
    secrets,
  };
}

/** No message quotes the remote's URL, which may hold a password. */
function locate(checkout: Checkout | undefined, variables: Variables): { remote: Remote; url: string } {
  const { written = repositoryInCi(variables), rewritten = written } = checkout?.remote() ?? {};
  if (!written || !rewritten) throw new InvalidInput('there is no git repository with a remote here');
  const [named, reached] = [remoteOf(written, variables), remoteOf(rewritten, variables)];
  // With git's insteadOf, the written URL may be a mere alias, or the rewritten one a mere mirror.
  const host = named ? new URL(named.root).hostname : '';
  const remote = host === 'github.com' || isAzureCloud(host) ? named : (reached ?? named);
  if (!remote) throw new InvalidInput('the git remote is not the URL of a repository on GitHub, Gitea or Azure DevOps');
  return { remote, url: reached?.url ?? rewritten };
}

const isOfWorkflow = ({ root }: Remote, { GITHUB_SERVER_URL, GITHUB_API_URL }: Variables) =>
  [GITHUB_SERVER_URL || 'https://github.com', GITHUB_API_URL].map(originOf).includes(originOf(root));

async function serviceOf(remote: Remote, http: HttpClient, variables: Variables): Promise<Service> {
  const { root } = remote;
  const { host } = new URL(root);
  if (remote.isAzure) return { kind: 'azure', apiRoot: root };
  const declared = isOfWorkflow(remote, variables) && variables.GITHUB_API_URL?.replace(/\/+$/, '');
  if (declared) return { kind: declared.endsWith('/api/v1') ? 'gitea' : 'github', apiRoot: declared };
  if (host === 'github.com' || host.endsWith('.ghe.com')) return { kind: 'github', apiRoot: `https://api.${host}` };

  // Asked without the token, as the host may be neither.
  const server = new Api(http, root);
  const { version, message } = fieldsOf((await server.send('GET', 'api/v1/version')).data);
  if (version || /signed in user/i.test(textIn(message))) return { kind: 'gitea', apiRoot: `${root}/api/v1` };
  const { headers, data } = await server.send('GET', 'api/v3/meta');
  if (headers['x-github-enterprise-version'] || 'verifiable_password_authentication' in fieldsOf(data))
    return { kind: 'github', apiRoot: `${root}/api/v3` };
  throw new InvalidInput(
    `${root} does not answer as GitHub, Gitea or Azure DevOps does; for an SSH remote, VERDICT_GIT_SERVER names its web address`,
  );
}

/** A job's own token is used only on the service that gave it out. */
function tokenFor(remote: Remote, kind: Service['kind'], variables: Variables): string {
  const { hostname, origin } = new URL(remote.root);
  const isOfPipeline = isAzureCloud(hostname) || originOf(variables.SYSTEM_COLLECTIONURI) === origin;
  const names = [
    'VERDICT_GIT_TOKEN',
    ...(kind === 'gitea' && (!variables.GITHUB_SERVER_URL || isOfWorkflow(remote, variables)) ? ['GITEA_TOKEN'] : []),
    ...(isOfWorkflow(remote, variables) ? ['GITHUB_TOKEN', 'GH_TOKEN'] : []),
    ...(kind === 'azure' && isOfPipeline ? ['SYSTEM_ACCESSTOKEN'] : []),
  ];
  const name = names.find((name) => variables[name]?.trim());
  if (!name) throw new NoToken(`there is no token for ${origin}; set ${names.join(' or ')}`);
  const token = String(variables[name]).trim();
  if (/[^!-~]/.test(token)) throw new InvalidInput(`${name} has a space or another character that no token has`);
  return token;
}
