import { clusterVariable, startCluster } from './postgres.ts';

export default async function startSharedCluster() {
  const cluster = await startCluster();
  process.env[clusterVariable] = cluster.url;
  return cluster.stop;
}
