/** GitHub, Gitea and Azure DevOps as their API documents describe them, in front of a real `git http-backend`. */
import { execFileSync, spawnSync } from 'node:child_process';
import { serve } from '../../support/servers.ts';
import { folderWith } from '../../support/verdict.ts';

const tokens = { token: 'writer-4f9a1c77e2b0', readToken: 'reader-90c1d2e3f4a5' };

/** `host.requests` and `host.comments` are its state, in one shape for all three. */
export async function standIn(kind, { isApp = false, hasDrafts = true } = {}) {
  const folder = folderWith();
  execFileSync('git', ['init', '-q', '--bare', '-b', 'main', `${folder}/shop`]);
  const path = { github: '/team/shop.git', gitea: '/git/team/shop.git', azure: '/org/My%20Project/_git/shop' }[kind];
  const state = { requests: [], comments: [], isApp, hasDrafts };
  const { url, requests: seen } = await serve((request, response) => {
    const [scheme, value = ''] = request.headers.authorization?.split(' ') ?? [];
    const token = scheme === 'Basic' ? atob(value).split(':')[1] : value;
    const answer = (status, body, headers = {}) => response.writeHead(status, headers).end(JSON.stringify(body));
    if (kind === 'gitea' && request.path === '/git/api/v1/version') return { version: '1.25.0' };
    if (kind === 'github' && request.path === '/api/v3/meta') return { verifiable_password_authentication: true };
    const isGit = request.path.startsWith(`${path}/`);
    const signsIn = kind === 'azure' && !isGit && request.headers['x-tfs-fedauthredirect'] !== 'Suppress';
    if (!Object.values(tokens).includes(token))
      return signsIn ? answer(302, {}, { location: '/_signin' }) : answer(401, { message: 'Bad credentials' });
    const writes = isGit ? request.url.includes('receive-pack') : request.method !== 'GET';
    if (writes && token === tokens.readToken) return answer(403, { message: 'Resource not accessible' });
    if (isGit) return gitBackend(folder, request.path.slice(path.length), request, response);
    const call = { ...request, query: new URL(request.url, url).searchParams, sent: JSON.parse(request.body || '{}') };
    const [status, body, headers] = (kind === 'azure' ? azure : github)(call, state, kind) ?? [404, {}];
    return answer(status, body, headers);
  });
  return {
    ...tokens,
    seen,
    remote: url + path,
    requests: async () => state.requests.filter(({ isClosed }) => !isClosed),
    close: async (number) => Object.assign(state.requests[number - 1], { isClosed: true }),
    comments: async () => state.comments.map(({ body }) => body),
    commentAsOther: async (body) => state.comments.push({ id: state.comments.length + 1, author: 'other', body }),
  };
}

function gitBackend(folder, rest, { method, url, headers, bytes }, response) {
  const env = {
    ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: folder, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'verdict' },
    ...{ PATH_INFO: `/shop${rest}`, REQUEST_METHOD: method, QUERY_STRING: url.split('?')[1] },
    ...{ CONTENT_TYPE: headers['content-type'], HTTP_CONTENT_ENCODING: headers['content-encoding'] },
  };
  const { stdout } = spawnSync('git', ['http-backend'], { env, input: bytes });
  const end = stdout.indexOf('\r\n\r\n');
  response.setHeader('content-type', /^content-type: (.*)/im.exec(stdout.subarray(0, end).toString())[1]);
  return response.end(stdout.subarray(end + 4));
}

function github({ method, path, query, sent }, { requests, comments, isApp, hasDrafts }, kind) {
  const route = `${method} ${path.replace(kind === 'gitea' ? '/git/api/v1' : '/api/v3', '').replace('/repos/team/shop', '')}`;
  const id = Number(/\d+/.exec(route)?.[0]);
  const repo = { full_name: 'team/shop' };
  const shown = ({ number, title, isDraft, head, base }) => ({
    ...{ number, title, draft: isDraft, node_id: `PR_${number}`, html_url: `https://example.test/pull/${number}` },
    ...{ head: { ref: head, repo }, base: { ref: base, repo } },
  });
  const comment = ({ id, body, author }) => ({
    id,
    body,
    user: { login: author, type: isApp && author === 'me' ? 'Bot' : 'User' },
  });
  const paged = (items) => {
    const size = Math.min(100, Number(query.get('per_page') ?? 30));
    const end = size * Number(query.get('page') ?? 1);
    return [200, items.slice(end - size, end), end < items.length ? { link: '<next>; rel="next"' } : {}];
  };
  const draftOf = (otherwise) => (kind === 'gitea' ? sent.title.startsWith('WIP:') : Boolean(otherwise));
  if (sent.body?.length > 65_536) return [422, { message: 'Body is too long' }];
  switch (route.replace(/\d+/, 'N')) {
    case 'GET ':
      return [200, { default_branch: 'main' }];
    case 'GET /user':
      return isApp ? [403, { message: 'Resource not accessible by integration' }] : [200, { login: 'me' }];
    case 'GET /pulls':
      return paged(requests.filter(({ isClosed }) => !isClosed).map(shown));
    case 'POST /pulls':
      if (sent.draft && !hasDrafts) return [422, { message: 'Draft pull requests are not supported' }];
      requests.push({ ...sent, number: requests.length + 1, isDraft: draftOf(sent.draft) });
      return [201, shown(requests.at(-1))];
    case 'PATCH /pulls/N':
      return [200, shown(Object.assign(requests[id - 1], sent, { isDraft: draftOf(requests[id - 1].isDraft) }))];
    case 'POST /api/graphql':
      requests[sent.variables.id.slice(3) - 1].isDraft = sent.query.includes('convertPullRequestToDraft');
      return [200, { data: {} }];
    case 'GET /issues/N/comments':
      return requests[id - 1] && paged(comments.map(comment));
    case 'POST /issues/N/comments':
      comments.push({ id: comments.length + 1, author: 'me', body: sent.body });
      return [201, comment(comments.at(-1))];
    case 'PATCH /issues/comments/N':
      return [200, comment(Object.assign(comments[id - 1], sent))];
    case 'DELETE /issues/comments/N':
      comments.splice(id - 1, 1);
      return [204];
  }
}

function azure({ method, path, query, sent }, { requests, comments }) {
  if (path === '/org/_apis/connectionData') return [200, { authenticatedUser: { id: 'me' } }];
  if (!query.has('api-version')) return [400, { message: 'No api-version was supplied' }];
  if (sent.description?.length > 4000) return [400, { message: 'The description is longer than 4000 characters' }];
  const route = `${method} ${path.replace('/org/My%20Project/_apis/git/repositories/shop', '').toLowerCase()}`;
  const [id, threadId] = route.match(/\d+/g) ?? [];
  const shown = ({ number, title, isDraft, head, base }) => ({
    ...{ pullRequestId: number, title, isDraft },
    ...{ sourceRefName: `refs/heads/${head}`, targetRefName: `refs/heads/${base}` },
  });
  const thread = ({ id, body, author }) => ({ id, comments: [{ id: 1, content: body, author: { id: author } }] });
  const { description: body, ...fields } = sent;
  switch (route.replace(/\d+/g, 'N')) {
    case 'GET ':
      return [200, { defaultBranch: 'refs/heads/main' }];
    case 'GET /pullrequests':
      return [200, { value: requests.filter(({ isClosed }) => !isClosed).map(shown) }];
    case 'POST /pullrequests': {
      const [head, base] = [sent.sourceRefName, sent.targetRefName].map((ref) => ref.slice('refs/heads/'.length));
      requests.push({ ...fields, body, head, base, number: requests.length + 1 });
      return [201, shown(requests.at(-1))];
    }
    case 'PATCH /pullrequests/N':
      return [200, shown(Object.assign(requests[id - 1], fields, { body }))];
    case 'GET /pullrequests/N/threads':
      return requests[id - 1] && [200, { value: comments.map(thread) }];
    case 'POST /pullrequests/N/threads':
      comments.push({ id: comments.length + 1, author: 'me', body: sent.comments[0].content });
      return [200, thread(comments.at(-1))];
    case 'PATCH /pullrequests/N/threads/N/comments/N':
      comments[threadId - 1].body = sent.content;
      return [200, {}];
  }
}
