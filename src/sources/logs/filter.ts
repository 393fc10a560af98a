// Takes out of a log what collectors and components put around its records, and hands the rest to the splitter.
// Lines here have one character for each byte of UTF-8, so that what is skipped is never decoded.
import { Splitter, type TextPart } from '../files/index.js';

/**
 * A node's name (`oc adm node-logs`), a time and a stream (`aws logs tail`, an S3 export, a container runtime), or a pod
 * (`kubectl logs --prefix`). A first word that ends in a colon and a space is a key of YAML.
 */
const PREFIX = /^(?!\S+:\s)(?:\w|\[\w[^\s\]]*\] )[^{"\p{Cc}]{0,300}\t?(?=\{")/u;
/** The header of klog, or of the logrus that EKS's authenticator uses, perhaps behind such a prefix. */
const COMPONENT_LOG = /^(?![-#]|\S+:\s)(?:\S+[ \t]){0,3}(?:[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ |time="[^"]+" level=)/;
/** Found in any text that holds an audit event, and in most parts of one. */
export const AUDIT_FIELD = /"(?:auditID|stageTimestamp|kind": ?"Event)"/;
/** The keys under which CloudWatch Logs and Azure Monitor list their entries. */
const BATCH_KEYS = ['events', 'logEvents', 'records'];
const BLANK_OR_COMMENT = /^[ \t\r]*(?:#|$)/;
export const OPENS_JSON = /^\s*[{[]/;
const DOCUMENT_MARK = /^(?:---|\.\.\.)(?:\s|$)/;
const KUBERNETES_YAML = /^(?:apiVersion|kind|object|type):/;
/** Files that were joined with `cat` keep their byte order marks. */
const BYTE_ORDER_MARK = '\xef\xbb\xbf';

export function decoded(bytes: string): string {
  return Buffer.byteLength(bytes) === bytes.length ? bytes : Buffer.from(bytes, 'latin1').toString();
}

function isOneObject(text: string): boolean {
  return text.startsWith('{') && text.endsWith('}');
}

export class LogFilter {
  /** The number of the line that was last pushed. */
  line = 0;
  syntax: 'json' | 'yaml' | undefined;
  /** Open while the lines belong to YAML, or to JSON that is not one object to a line. */
  splitter: Splitter | undefined;
  /** Of the splitter's lines: those it has not been given yet, how many there are in all, and the last with text. */
  private pending = '';
  private count = 0;
  private last = '';
  /** Until this is true, what looked like YAML may turn out to be the text that a server prints as it starts. */
  private sawRecord = false;
  /** Whether a component's own log is mixed in. Its messages may run over several lines. */
  private mixed = false;

  constructor(
    private readonly file: string,
    private readonly onJsonLine: (text: string, line: number) => void,
    private readonly onPart: (part: TextPart) => void,
  ) {}

  /** Whether `push` would only pass a line that is one JSON object to `onJsonLine`. */
  get takesJsonLines(): boolean {
    return this.syntax === 'json' && !this.splitter;
  }

  /** Takes the next line, without its line feed. */
  push(whole: string): void {
    this.line++;
    const text = whole.slice(whole.startsWith(BYTE_ORDER_MARK) ? 3 : 0, whole.endsWith('\r') ? -1 : undefined);
    if (this.splitter && this.syntax === 'json' && /^[^\s"[\]{}]/.test(text)) {
      this.flush();
      if (this.splitter.isIdle) this.end();
    }
    if (this.isNoise(text)) {
      // A blank line stands in for it, which keeps the line numbers right.
      if (this.splitter) this.pending += '\n';
      return;
    }
    if (!this.splitter && (BLANK_OR_COMMENT.test(text) || (this.syntax === 'json' && DOCUMENT_MARK.test(text)))) return;
    const json = text[0] === '{' || text[0] === ' ' ? text : text.replace(PREFIX, '');
    this.syntax ??= OPENS_JSON.test(json) ? 'json' : 'yaml';
    // JSON lines whose first is torn, as `tail -c` leaves it, are not one long YAML document.
    if (this.syntax === 'yaml' && this.count === 1 && json.startsWith('{"') && !/^(?:---|%)/.test(this.last)) {
      this.restart('json');
      this.onJsonLine(this.last, this.line - 1);
    }
    if (this.syntax === 'json') this.pushJson(json);
    else {
      this.sawRecord ||=
        KUBERNETES_YAML.test(text) || AUDIT_FIELD.test(text) || (this.count > 0 && DOCUMENT_MARK.test(text));
      this.hold(text);
    }
  }

  /** Passes on each part that the lines so far complete. */
  flush(): void {
    for (const part of this.splitter?.push(decoded(this.pending)) ?? []) this.onPart(part);
    this.pending = '';
  }

  /** Passes on the part that is still open, too. */
  end(): void {
    this.flush();
    for (const part of this.splitter?.end() ?? []) this.onPart(part);
    this.restart(this.syntax);
  }

  private restart(syntax: LogFilter['syntax']): void {
    this.syntax = syntax;
    this.splitter = undefined;
    this.pending = '';
    this.count = 0;
  }

  private isNoise(text: string): boolean {
    if (text[0] === '{' || (text[0] === ' ' && this.splitter)) return false;
    if (COMPONENT_LOG.test(text)) {
      this.mixed = true;
      if (this.syntax === 'yaml' && !this.sawRecord) this.restart(undefined);
    } else if (!this.mixed || this.splitter || (!this.syntax && KUBERNETES_YAML.test(text))) return false;
    return !AUDIT_FIELD.test(text);
  }

  private pushJson(text: string): void {
    // A value that never closes must not swallow the rest of the file, and then pass for a torn last record.
    if (this.splitter && text[0] === '{' && !this.awaitsValue()) this.end();
    if (this.splitter || (!isOneObject(text) && OPENS_JSON.test(text))) this.hold(text);
    else this.onJsonLine(text, this.line);
  }

  private awaitsValue(): boolean {
    const last = this.last.trimEnd();
    return last.endsWith('[') || (/[,:]$/.test(last) && (this.count > 1 || last.startsWith('[')));
  }

  private hold(text: string): void {
    this.splitter ??= new Splitter(this.file, {
      line: this.line,
      isDump: true,
      batchKeys: this.syntax === 'json' ? BATCH_KEYS : undefined,
    });
    this.pending += `${text}\n`;
    this.count++;
    if (/\S/.test(text)) this.last = text;
  }
}
