// The command of a run, with all that it starts.
import { type ChildProcess, spawn } from 'node:child_process';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ProcessGroupOptions {
  /** The file descriptor for standard output. */
  output: number;
  env?: Readonly<Record<string, string>> | undefined;
  /** How long the processes have between the first signal and SIGKILL. */
  graceMs?: number;
}

const GRACE_MS = 5000;
const POLL_MS = 25;
const HAS_GROUPS = process.platform !== 'win32';
/** Its input closes when this process dies, even of SIGKILL. */
const GUARD = 'read -r line; kill -s TERM -- "-$1" || exit; sleep "$2"; kill -s KILL -- "-$1"';

export class ProcessGroup {
  /** The status that a shell would give for the first process. Rejects if that cannot be started. */
  readonly status: Promise<number>;
  private readonly leader: ChildProcess;
  private readonly guard: ChildProcess | undefined;
  private readonly graceMs: number;
  private ending: Promise<void> | undefined;

  constructor(program: string, args: readonly string[], { output, env, graceMs = GRACE_MS }: ProcessGroupOptions) {
    this.graceMs = graceMs;
    this.leader = spawn(program, args, {
      stdio: ['inherit', output, 'inherit'],
      env: { ...process.env, ...env },
      detached: HAS_GROUPS,
    });
    this.status = new Promise((resolve, reject) => {
      this.leader.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal as NodeJS.Signals]));
      this.leader.on('error', ({ code, message }: NodeJS.ErrnoException) =>
        reject(new Error(`cannot run ${program}: ${code === 'ENOENT' ? 'no such command' : message}`)),
      );
    });
    if (!HAS_GROUPS || this.leader.pid === undefined) return;
    const guardArgs = ['-c', GUARD, 'statusgate-guard', String(this.leader.pid), String(Math.ceil(graceMs / 1000))];
    // An image with no shell has no guard, but there the command dies with its container.
    this.guard = spawn('/bin/sh', guardArgs, { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
    this.guard.on('error', () => {});
  }

  /** Sends the signal to every process, and SIGKILL to those that outlast the grace. Only the first call sends any. */
  end(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    this.ending ??= this.terminate(signal);
    return this.ending;
  }

  private async terminate(signal: NodeJS.Signals): Promise<void> {
    const deadline = performance.now() + this.graceMs;
    let isAlive = this.send(signal);
    while (isAlive && performance.now() < deadline) {
      await sleep(POLL_MS);
      isAlive = this.send(0);
    }
    if (isAlive) this.send('SIGKILL');
    this.guard?.kill('SIGKILL');
  }

  /** Tells whether there was a process to send it to. */
  private send(signal: NodeJS.Signals | 0): boolean {
    const { pid } = this.leader;
    if (pid === undefined || !HAS_GROUPS) return this.leader.kill(signal);
    try {
      return process.kill(-pid, signal);
    } catch {
      return false;
    }
  }
}
