import { execSync } from 'node:child_process';
import { isStale } from '../../runner/build/stamp.ts';
import { clusterVariable, startCluster } from './postgres.ts';

export default async function setUp(project) {
  const { root } = project.config;
  const buildIfStale = () => {
    if (isStale(root)) execSync('npm run --silent build', { cwd: root, stdio: 'inherit' });
  };
  buildIfStale();
  project.onTestsRerun(buildIfStale);
  const cluster = await startCluster();
  process.env[clusterVariable] = cluster.url;
  return cluster.stop;
}
