import { startGitea } from '../../support/gitea.ts';

/** A real Gitea under a sub-path. `repository()` gives a new private one, in the shape of a stand-in. */
export async function realGitea(program) {
  const { url, api, stop } = await startGitea(program, { path: '/git', isPrivate: true });
  const tokenFor = async (may) =>
    (await api('POST', 'users/team/tokens', { name: may, scopes: [`${may}:repository`, `${may}:issue`] })).sha1;
  const tokens = { token: await tokenFor('write'), readToken: await tokenFor('read') };
  await api('POST', 'admin/users', {
    username: 'other',
    password: 'pass-word-2',
    email: 'other@example.test',
    must_change_password: false,
  });

  let count = 0;
  async function repository() {
    const { full_name: name } = await api('POST', 'user/repos', { name: `shop${++count}`, private: true });
    await api('PUT', `repos/${name}/collaborators/other`, { permission: 'read' });
    return {
      ...tokens,
      remote: `${url}/${name}.git`,
      requests: async () =>
        (await api('GET', `repos/${name}/pulls?state=open`)).map(({ number, title, body, draft, head, base }) => {
          return { number, title, body, isDraft: draft, head: head.ref, base: base.ref };
        }),
      close: (number) => api('PATCH', `repos/${name}/pulls/${number}`, { state: 'closed' }),
      comments: async () => (await api('GET', `repos/${name}/issues/1/comments`)).map(({ body }) => body),
      commentAsOther: (body) => api('POST', `repos/${name}/issues/1/comments?sudo=other`, { body }),
    };
  }
  return { repository, stop };
}
