const script = (command: string, comment: string) => `#!/usr/bin/env node
// ${comment}
process.argv.splice(2, 0, '${command}', '--archive', __dirname);
require('./runner/bin/verdict.js');
`;

/** Windows does not read a #! line. Every archive has these too, since it may run on another system than packed it. */
const forWindows = (name: string) => `@node "%~dp0${name}" %*\r\n@exit /b %errorlevel%\r\n`;

export const scripts = {
  'run-tests.cmd': forWindows('run-tests'),
  'serve-status.cmd': forWindows('serve-status'),
  'run-tests': script('run', 'Takes the flags of `verdict run`, and keeps each run in results/.'),
  'serve-status': `#!/usr/bin/env node
// Serves this archive's Status page. Takes the flags of \`verdict serve\`.
const here = (name) => require('node:path').join(__dirname, name);
process.argv.splice(2, 0, 'serve', here('manifest'), '--env', here('verdict.env.yaml'), '--store', here('results/store.db'));
require('./runner/bin/verdict.js');
`,
};

const dockerfile = `FROM node:22-bookworm-slim
RUN apt-get update \\
 && apt-get install --yes --no-install-recommends chromium-headless-shell fonts-liberation ca-certificates procps \\
 && rm -rf /var/lib/apt/lists/*
WORKDIR /verdict
COPY . .
# The store's driver is a binary, and the archive may have been packed on another platform.
RUN cd runner && rm -rf node_modules && npm install --omit=dev --ignore-scripts \\
 && mkdir -p /verdict/results && chown node /verdict/results
USER node
VOLUME /verdict/results
CMD ["node", "run-tests"]
`;

/** Variables are named without values, so that Compose passes on those of the shell that starts it. */
const compose = (variables: string[]) => `x-verdict: &verdict
  build: .
  init: true
  shm_size: 512m
  volumes:
    - results:/verdict/results
  environment:
${[...new Set([...variables, 'VERDICT_TOKEN'])].map((name) => `    - ${name}`).join('\n')}

services:
  tests:
    <<: *verdict
  # Needs VERDICT_TOKEN, as it listens beyond the container's loopback.
  status:
    <<: *verdict
    command: [node, serve-status, --host, 0.0.0.0, --port, "8080"]
    ports:
      - 127.0.0.1:8080:8080

volumes:
  results:
`;

const readme = (variables: string[]) => `# A Verdict archive

It needs Node 20.20 or newer, and Chromium for browser tests.

| Command | Job |
|---|---|
| \`./run-tests\` | Runs the tests, with the flags and exit codes of \`verdict run\`. Each run is kept in \`results/\`. |
| \`./serve-status --port 8080\` | Serves the Status page of those runs. |
| \`docker compose run --rm tests\` | Runs the tests in a container that has Chromium. |
| \`verdict import results/*.json --store STORE\` | Records the runs in a central store. |

On Windows, use \`.\\run-tests.cmd\` and \`.\\serve-status.cmd\`. \`node run-tests\` works on every system, even where a copy
has lost the permission to execute.

It holds no secret. \`verdict.env.yaml\` reads these variables: ${variables.map((name) => `\`${name}\``).join(', ') || 'none'}.
`;

export const supportFiles = (variables: string[]) => ({
  'package.json': '{ "private": true, "type": "commonjs" }\n',
  Dockerfile: dockerfile,
  '.dockerignore': 'results\n**/*.env\n**/.env*\n',
  'compose.yaml': compose(variables),
  'README.md': readme(variables),
});
