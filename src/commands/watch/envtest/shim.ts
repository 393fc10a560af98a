// The program that envtest starts in place of kube-apiserver. It runs the real one with the flags that `watch` gives it,
// and when envtest stops it, lets `watch` read the last changes first.

import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { messageChannel, type ShimMessage, type ShimOrder } from './messages.js';

const SERVER = 'kube-apiserver';

/** A test can name its `BinaryAssetsDirectory` in code. The only trace of that is the etcd that it has just started. */
function folderOfSiblingEtcd(): string | undefined {
  const processes = execFileSync('ps', ['-A', '-ww', '-o', 'ppid=,args='], { encoding: 'utf8', maxBuffer: Infinity });
  const etcd = new RegExp(`^ *${process.ppid} +(.*?/etcd) --`, 'm').exec(processes)?.[1];
  return etcd && dirname(etcd);
}

/** In envtest's own order. `named` is what TEST_ASSET_KUBE_APISERVER was before `watch` set it. */
function findServer(named: string): string {
  const { KUBEBUILDER_ASSETS } = process.env;
  if (named || KUBEBUILDER_ASSETS) return named || join(KUBEBUILDER_ASSETS as string, SERVER);
  const beside = join(folderOfSiblingEtcd() ?? '/usr/local/kubebuilder/bin', SERVER);
  return existsSync(beside) ? beside : SERVER;
}

/** Gives the server's exit status. */
export async function runShim([socketPath = '', named = '', ...args]: readonly string[]): Promise<number> {
  const program = findServer(named);
  const cannotRun = ({ message }: Error): string => `cannot run ${program} (${message}); set KUBEBUILDER_ASSETS`;
  // envtest reads the help to learn which flags there are.
  if (args.includes('--help') || args.includes('--version')) {
    const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
    if (error) throw new Error(cannotRun(error));
    return status ?? 1;
  }

  const socket = connect(socketPath);
  let server: ChildProcess | undefined;
  let onEnd: (status: number) => void;
  const send = messageChannel<ShimOrder, ShimMessage>(socket, (order) => {
    if (order.type === 'stop') return stop();
    // envtest signals this process's whole group, which must not reach the server yet.
    server = spawn(program, order.args, { stdio: 'inherit', detached: true });
    if (server.pid) send({ type: 'started', pid: server.pid });
    server.on('error', (error) => end(1, cannotRun(error)));
    server.on('exit', (code) => end(code ?? 0));
  });
  const stop = (): void => void (server ? server.kill('SIGTERM') : end(1));
  const end = (status: number, problem?: string): void => {
    onEnd(status);
    send({ type: 'ended', problem });
    socket.end();
  };
  socket.on('close', () => {
    if (!server) onEnd(1);
    server?.kill('SIGTERM');
  });
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => send({ type: 'stopping' }));
  send({ type: 'starting', args: [...args], cwd: process.cwd() });
  return new Promise((resolve) => {
    onEnd = resolve;
  });
}
