// Recursive descent over CEL's grammar. It stops at the first mistake, which it words as the server does.
import { codePointLength } from '../values/text.js';
import { type BinaryOperator, children, dottedName, type Expr, PRECEDENCE } from './ast.js';
import { Malformed, type ParseFailure, refuse } from './issues.js';
import { type Token, tokenize } from './lexer.js';
import { literalValue } from './literals.js';
import { RESERVED_WORDS } from './words.js';

// The server's limits.
const MAX_CODE_POINTS = 100_000;
const MAX_DEPTH = 250;

const OPENERS = [
  '[',
  '{',
  '(',
  '.',
  '-',
  '!',
  'true',
  'false',
  'null',
  'NUM_FLOAT',
  'NUM_INT',
  'NUM_UINT',
  'STRING',
  'BYTES',
  'IDENTIFIER',
];

function spell(kinds: readonly string[]): string {
  const names = kinds.map((kind) => (/^<?[A-Z]/.test(kind) ? kind : `'${kind}'`));
  return names.length === 1 ? names.join('') : `{${names.join(', ')}}`;
}

function binary(op: Token, left: Expr, right: Expr, start: number, end: number): Expr {
  return { kind: 'binary', op: op.kind as BinaryOperator, left, right, start, end, at: op.start };
}

class Parser {
  private readonly tokens: Token[];
  private readonly eof: Token;
  private position = 0;
  private nesting = 0;

  constructor(private readonly source: string) {
    this.tokens = tokenize(source);
    this.eof = { kind: '<EOF>', text: '<EOF>', start: source.length, end: source.length };
  }

  whole(): Expr {
    const root = this.expression();
    this.expect('<EOF>');
    return root;
  }

  private peek(ahead = 0): Token {
    return this.tokens[this.position + ahead] ?? this.eof;
  }

  /** Where the token last taken ends. */
  private get end(): number {
    return this.peek(-1).end;
  }

  private take(): Token {
    this.position++;
    return this.peek(-1);
  }

  private accept(kind: string): boolean {
    if (this.peek().kind !== kind) return false;
    this.position++;
    return true;
  }

  private unexpected(wanted: readonly string[]): Malformed {
    const { kind, text, start } = this.peek();
    const problem = this.peek() !== this.eof && wanted.includes(this.peek(1).kind) ? 'extraneous' : 'mismatched';
    // A token is only "missing" if what stands here could come after it.
    const canFollow = wanted[0] === ':' ? OPENERS.includes(kind) : wanted[0] !== '<EOF>';
    const missing = problem === 'mismatched' && wanted.length === 1 && canFollow;
    const words = missing
      ? `missing ${spell(wanted)} at '${text}'`
      : `${problem} input '${text}' expecting ${spell(wanted)}`;
    return new Malformed(`Syntax error: ${words}`, start);
  }

  private expect(kind: string, ...alsoValid: string[]): Token {
    if (this.peek().kind !== kind) throw this.unexpected([kind, ...alsoValid]);
    return this.take();
  }

  private expression(): Expr {
    const { start } = this.peek();
    if (++this.nesting > MAX_DEPTH) throw new Malformed(`expression recursion limit exceeded: ${MAX_DEPTH}`, start);
    let node = this.logical('||');
    const at = this.peek().start;
    if (this.accept('?')) {
      const ifTrue = this.logical('||');
      this.expect(':');
      node = { kind: 'conditional', condition: node, ifTrue, ifFalse: this.expression(), start, end: this.end, at };
    }
    this.nesting--;
    return node;
  }

  /** A run of one logical operator becomes a balanced tree, so that its length is no depth. */
  private logical(op: '||' | '&&'): Expr {
    const terms: { before: Token; start: number; node: Expr; end: number }[] = [];
    do {
      const [before, { start }] = [this.peek(-1), this.peek()];
      terms.push({
        before,
        start,
        node: op === '||' ? this.logical('&&') : this.operators(PRECEDENCE['==']),
        end: this.end,
      });
    } while (this.accept(op));
    const join = (run: typeof terms): Expr => {
      const half = Math.ceil(run.length / 2);
      const [first, middle, last] = [run[0] as (typeof run)[0], run[half], run.at(-1)];
      if (!middle || !last) return first.node;
      return binary(middle.before, join(run.slice(0, half)), join(run.slice(half)), first.start, last.end);
    };
    return join(terms);
  }

  private operators(least: number): Expr {
    const { start } = this.peek();
    let left = this.unary();
    for (;;) {
      const precedence = PRECEDENCE[this.peek().kind as BinaryOperator] ?? 0;
      if (precedence < least) return left;
      const op = this.take();
      const right = this.operators(precedence + 1);
      left = binary(op, left, right, start, this.end);
    }
  }

  private atNegativeNumber(): boolean {
    return this.peek().kind === '-' && (this.peek(1).kind === 'NUM_INT' || this.peek(1).kind === 'NUM_FLOAT');
  }

  private unary(): Expr {
    const { kind: op, start } = this.peek();
    if ((op !== '!' && op !== '-') || this.atNegativeNumber()) return this.member();
    let count = 0;
    while (this.accept(op)) count++;
    const operand = this.member();
    // Pairs cancel before any type is checked, so `!!1` is 1.
    return count % 2 === 0 ? operand : { kind: 'unary', op, operand, start, end: this.end, at: start };
  }

  private member(): Expr {
    const { start } = this.peek();
    let node = this.primary();
    for (let length = 0; ; length++) {
      const at = this.peek().start;
      if (length > MAX_DEPTH) throw new Malformed('max recursion depth exceeded', at);
      if (this.accept('.')) {
        node = this.afterDot(node, start, at);
      } else if (this.accept('[')) {
        const optional = this.accept('?');
        const index = this.expression();
        node = { kind: 'index', operand: node, index, optional, start, end: this.expect(']').end, at };
      } else {
        // `(a){}` is no message: its name would end before the parenthesis.
        const name =
          this.peek().kind === '{' && node.start === start && node.end === this.end ? dottedName(node) : undefined;
        if (name === undefined) return node;
        node = this.struct(name, start);
      }
    }
  }

  private afterDot(operand: Expr, start: number, dot: number): Expr {
    const optional = this.accept('?');
    const name = this.take();
    if (['true', 'false', 'null'].includes(name.kind)) {
      throw new Malformed(`Syntax error: mismatched input '${name.text}' expecting IDENTIFIER`, name.start);
    }
    if (name.kind !== 'IDENTIFIER') {
      const input = this.source.slice(dot, name.end);
      throw new Malformed(`Syntax error: no viable alternative at input '${input}'`, name.start);
    }
    const at = this.peek().start;
    if (optional || !this.accept('('))
      return { kind: 'select', operand, field: name.text, optional, start, end: name.end, at: dot };
    return { kind: 'call', name: name.text, target: operand, args: this.args(), start, end: this.end, at };
  }

  private args(): Expr[] {
    const args: Expr[] = [];
    if (this.accept(')')) return args;
    do args.push(this.expression());
    while (this.accept(','));
    this.expect(')');
    return args;
  }

  /** The members of a list, map or message. A trailing comma is allowed, even with no member before it. */
  private members<T>(close: string, member: (optional: boolean) => T): T[] {
    const found: T[] = [];
    if (!this.accept(',')) {
      while (this.peek().kind !== close) {
        found.push(member(this.accept('?')));
        if (!this.accept(',')) break;
      }
    }
    this.expect(close, ',');
    return found;
  }

  private struct(name: string, start: number): Expr {
    const at = this.take().start;
    const fields = this.members('}', (optional) => ({
      name: this.expect('IDENTIFIER').text,
      at: this.expect(':').start,
      value: this.expression(),
      optional,
    }));
    return { kind: 'struct', name, fields, start, end: this.end, at };
  }

  private primary(): Expr {
    const { start } = this.peek();
    if (this.accept('(')) {
      const inner = this.expression();
      this.expect(')');
      return inner;
    }
    if (this.accept('[')) {
      const items = this.members(']', (optional) => ({ value: this.expression(), optional }));
      return { kind: 'list', items, start, end: this.end, at: start };
    }
    if (this.accept('{')) {
      const entries = this.members('}', (optional) => {
        const key = this.expression();
        this.expect(':');
        return { key, value: this.expression(), optional };
      });
      return { kind: 'map', entries, start, end: this.end, at: start };
    }
    if (this.peek().kind === '.' || this.peek().kind === 'IDENTIFIER') return this.named(start);
    if (this.atNegativeNumber()) this.take();
    const value = literalValue(this.peek(), start);
    if (value === undefined) throw this.unexpected(OPENERS);
    return { kind: 'literal', value, start, end: this.take().end, at: start };
  }

  private named(start: number): Expr {
    const rooted = this.accept('.');
    const word = this.expect('IDENTIFIER');
    if (RESERVED_WORDS.has(word.text)) throw new Malformed(`reserved identifier: ${word.text}`, start);
    const name = rooted ? `.${word.text}` : word.text;
    const at = this.peek().start;
    if (!this.accept('(')) return { kind: 'ident', name, start, end: word.end, at: word.start };
    return { kind: 'call', name, args: this.args(), start, end: this.end, at };
  }
}

/** Long chains such as `1 + 1 + …` are read in a loop, but every later stage recurses into them. */
function checkDepth(node: Expr, depth: number): void {
  if (depth > MAX_DEPTH) throw new Malformed('max recursion depth exceeded', node.at);
  const chained =
    node.kind === 'binary' ? PRECEDENCE[node.op] > 2 : 'operand' in node ? node.kind !== 'unary' : 'target' in node;
  for (const child of children(node)) checkDepth(child, depth + (chained ? 1 : 0));
}

export function parse(source: string): { ok: true; ast: Expr } | ParseFailure {
  try {
    const size = codePointLength(source);
    if (size > MAX_CODE_POINTS) {
      throw new Malformed(`expression code point size exceeds limit: size: ${size}, limit ${MAX_CODE_POINTS}`, 0);
    }
    const ast = new Parser(source).whole();
    if (size > MAX_DEPTH) checkDepth(ast, 0);
    return { ok: true, ast };
  } catch (error) {
    if (error instanceof Malformed) return refuse(source, [error]);
    throw error;
  }
}
