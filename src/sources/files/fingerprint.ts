import { statSync } from 'node:fs';

/**
 * Text that changes when one of the files does. It is for polling: file events are lost when an editor replaces a file,
 * and when the kubelet swaps a volume's `..data` link.
 */
export function fingerprint(files: () => string[]): string {
  try {
    return files()
      .map((file) => {
        const { ino, size, mtimeMs, ctimeMs } = statSync(file, { throwIfNoEntry: false }) ?? {};
        return `${file} ${ino} ${size} ${mtimeMs} ${ctimeMs}`;
      })
      .join('\n');
  } catch (error) {
    return (error as Error).message;
  }
}
