/** From a remote's URL to where its repository is on the web. */
import type { Variables } from '../../environments/environment.ts';

export interface Remote {
  /** What comes before the name: a server with any sub-path, or in Azure DevOps a project. */
  root: string;
  /** `owner/repository`, or in Azure DevOps the repository alone. Percent-encoded. */
  name: string;
  isAzure: boolean;
  /** For git. It has no user or password. */
  url: string;
}

export const isAzureCloud = (host: string) => /(^|\.)(dev\.azure|visualstudio)\.com$/.test(host);

/** Undefined for a folder, and anything else that names no hosted repository. */
export function remoteOf(address: string, variables: Variables): Remote | undefined {
  const url = webUrlOf(address, variables);
  const path = url?.pathname.replace(/\/+$/, '') ?? '';
  const azure = /^(.*)\/_git\/(?:_optimized\/|_full\/)?([^/]+)$/.exec(path);
  const [, prefix = '', name] = azure ?? /^(.*)\/([^/]+\/[^/]+?)(?:\.git)?$/.exec(path) ?? [];
  if (!url || !name) return undefined;
  // Azure DevOps leaves out a project that has its repository's name.
  const collection = url.hostname.endsWith('.visualstudio.com')
    ? /^(\/DefaultCollection)?$/i
    : /^\/[^/]+$|\/DefaultCollection$/i;
  const lacksProject = azure && collection.test(prefix);
  const root = url.origin + prefix + (lacksProject ? `/${name}` : '');
  return { root, name, isAzure: Boolean(azure), url: url.origin + path };
}

function webUrlOf(address: string, variables: Variables): URL | null {
  const scp = /^(?:[^@/]+@)?([^:/\\]{2,}):(?!\/\/)\/?(.+)$/.exec(address);
  const url = URL.parse(scp ? `ssh://${scp[1]}/${scp[2]}` : address);
  if (!url || /^https?:$/.test(url.protocol)) return url;
  if (!/^(ssh|git|git\+ssh):$/.test(url.protocol)) return null;
  const host = url.hostname.toLowerCase().replace(/^ssh\.(?=github\.com$)/, '');
  const [, version, organization, project, repository] = url.pathname.split('/');
  if (isAzureCloud(host) && version === 'v3')
    return URL.parse(`https://dev.azure.com/${organization}/${project}/_git/${repository}`);
  // An SSH address tells neither the web server's port nor its sub-path.
  const { VERDICT_GIT_SERVER: given, GITHUB_SERVER_URL: ci = '' } = variables;
  const server = given || (URL.parse(ci)?.hostname === host ? ci : `https://${host}`);
  const web = URL.parse(server.replace(/\/+$/, '') + url.pathname);
  return web && /^https?:$/.test(web.protocol) ? web : null;
}
