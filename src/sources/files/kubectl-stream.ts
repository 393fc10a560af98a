// kubectl cuts a file at its `---` lines before it parses any of it, so it does not read every YAML stream.
import type { InputError } from '../../model/index.js';
import type { Source } from './source.js';

const LINE = /[^\n]*\n?/y;
const NEXT_MARKER = /\n(?:---|\.\.\.)/g;

/** Is shown the text of one file, in order, and finds the first line that kubectl would refuse or pass over. */
export class KubectlStream {
  fault: InputError | undefined;
  /** What kubectl has read since it last cut the file. */
  private state: 'nothing' | 'comments' | 'document' | 'ended' = 'nothing';

  read(source: Source): void {
    const { text } = source;
    for (let at = 0; at < text.length && !this.fault; ) {
      LINE.lastIndex = at;
      const line = LINE.exec(text)?.[0] ?? '';
      const reason = this.step(line);
      if (reason) this.fault = source.error(reason, at);
      at += line.length;
      if (this.state !== 'document') continue;
      NEXT_MARKER.lastIndex = at - 1;
      at = (NEXT_MARKER.exec(text)?.index ?? text.length) + 1;
    }
  }

  private step(line: string): string | undefined {
    const isEnd = /^\.\.\.(?!\S)/.test(line);
    if (line.startsWith('---')) {
      if (/^---\s*[^\s#]/.test(line))
        return 'kubectl takes only a comment after "---"; start the document on the next line';
      // With nothing to cut off, the line stays, and opens a document.
      this.state = this.state === 'nothing' ? 'document' : 'nothing';
    } else if (/^\s*(?:#|$)/.test(line)) {
      if (this.state === 'nothing') this.state = 'comments';
    } else if (isEnd || line.startsWith('%')) {
      if (this.state === 'nothing' || this.state === 'comments')
        return `kubectl takes no ${isEnd ? '"..." without a document before it' : 'YAML directive'}; remove the line`;
      if (isEnd) this.state = 'ended';
    } else {
      if (this.state === 'ended') return 'kubectl drops a document that follows "..."; put a "---" line before it';
      this.state = 'document';
    }
    return undefined;
  }
}
