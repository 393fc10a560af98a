// The proxy variables as Go reads them. JavaScript's libraries know no CIDR ranges, which NO_PROXY often has for a cluster.
import { BlockList, isIP } from 'node:net';

const LOOPBACK = ['127.0.0.0/8', '::1'];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
const unbracketed = (host: string): string => host.replace(/^\[|\]$/g, '');

function inRange(host: string, address: string, prefix?: string): boolean {
  const longest = isIP(address) === 6 ? 128 : 32;
  const length = Number(prefix ?? longest);
  if (!isIP(host) || !isIP(address) || !Number.isInteger(length) || length < 0 || length > longest) return false;
  const range = new BlockList();
  range.addSubnet(address, length, familyOf(address));
  return range.check(host, familyOf(host));
}

/** Whether one entry of NO_PROXY covers this host and port. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [address = '', prefix] = entry.split('/');
  if (isIP(address)) return inRange(host, address, prefix);
  const [, name, onlyPort = port] = /^(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (!name || onlyPort !== port) return false;
  if (isIP(host)) return inRange(host, unbracketed(name));
  // `.example.com` and `*.example.com` cover only the names below it.
  return host === name || host.endsWith(`.${name.replace(/^\*?\./, '')}`);
}

/** The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose for a server. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const secure = server.protocol === 'https:';
  const proxy = read(secure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = unbracketed(server.hostname);
  const port = server.port || (secure ? '443' : '80');
  const direct = [...LOOPBACK, ...read('NO_PROXY').toLowerCase().split(',')];
  if (!proxy || host === 'localhost' || direct.some((entry) => covers(entry.trim(), host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
