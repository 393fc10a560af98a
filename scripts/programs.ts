import { existsSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, join } from 'node:path';

/** Finds a program as envtest does: in KUBEBUILDER_ASSETS, then on PATH. */
export function findProgram(name: string, assets: string | undefined = process.env.KUBEBUILDER_ASSETS): string {
  const folders = [assets, ...(process.env.PATH ?? '').split(delimiter)];
  const found = folders.flatMap((dir) => (dir ? [join(dir, name)] : [])).find((path) => existsSync(path));
  if (!found) throw new Error(`${name} is not in KUBEBUILDER_ASSETS or on PATH; docs/testing.md says how to get it`);
  return found;
}

/** A loopback port that was free a moment ago. */
export function freePort(): Promise<number> {
  return new Promise((resolve, reject) => {
    const server = createServer().on('error', reject);
    server.listen(0, '127.0.0.1', () => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });
}
