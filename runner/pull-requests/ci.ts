/** What a job's variables say, in GitHub Actions, Gitea Actions and Azure Pipelines. */
import { existsSync, readFileSync } from 'node:fs';
import type { Variables } from '../../environments/environment.ts';
import { jsonIn } from '../../environments/http/body.ts';
import { fieldsOf } from '../values/values.ts';

export function repositoryInCi(variables: Variables): string | undefined {
  const { GITHUB_SERVER_URL: server = 'https://github.com', GITHUB_REPOSITORY: name } = variables;
  return name ? `${server.replace(/\/+$/, '')}/${name}` : variables.BUILD_REPOSITORY_URI;
}

export function branchInCi(variables: Variables): string | undefined {
  const ref = variables.SYSTEM_PULLREQUEST_SOURCEBRANCH || variables.BUILD_SOURCEBRANCH || variables.GITHUB_REF || '';
  return variables.GITHUB_HEAD_REF || /^(?:refs\/heads\/|(?!refs\/))(.+)/.exec(ref)?.[1];
}

export function requestInCi(variables: Variables): number | undefined {
  const { GITHUB_EVENT_PATH: file, GITHUB_REF: ref = '' } = variables;
  const event = fieldsOf(file && existsSync(file) && jsonIn(readFileSync(file, 'utf8')));
  const issue = fieldsOf(event.issue);
  return [
    fieldsOf(event.pull_request).number,
    issue.pull_request && issue.number,
    /^refs\/pull\/(\d+)\//.exec(ref)?.[1],
    // For a repository on GitHub, Azure Pipelines has both, and the id is not the number.
    variables.SYSTEM_PULLREQUEST_PULLREQUESTNUMBER,
    variables.SYSTEM_PULLREQUEST_PULLREQUESTID,
  ]
    .map(Number)
    .find((number) => Number.isSafeInteger(number) && number > 0);
}
