/** Files that no import leads to, and that can change what any code does. */
const lockFile =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|go\.sum|[\w.-]+\.lock(file)?|packages\.lock\.json)$/;
const tools =
  'vite|webpack|rollup|rolldown|rspack|rsbuild|esbuild|tsup|tsdown|babel|next|nuxt|svelte|astro|remix|vue|metro|postcss|tailwind';
const buildConfiguration = new RegExp(
  String.raw`(^|/)(package\.json|[jt]sconfig([.-][\w.-]+)?\.json|(${tools})(\.\w+)?\.config(\.\w+)+|` +
    String.raw`\.(babelrc|swcrc|npmrc|nvmrc|yarnrc|browserslistrc)(\.\w+)?|pnpm-workspace\.yaml|(rush|turbo|nx|lerna|angular)\.json)$`,
);

export const toolingRole = (file: string) =>
  lockFile.test(file) ? 'a lock file' : buildConfiguration.test(file) ? 'a build configuration' : undefined;
