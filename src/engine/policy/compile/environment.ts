import {
  type Diagnostic,
  diagnosticAt,
  type KubeVersion,
  type Origin,
  suggest,
  suggestOrList,
} from '../../../model/index.js';
import {
  compile,
  DUPLICATES,
  DYN,
  Failure,
  type Issue,
  listOf,
  mapOf,
  OMIT,
  Optional,
  optionalOf,
  type Program,
  parse,
  type Reference,
  referencesIn,
  STRING,
  TIMESTAMP,
  type Type,
  typeName,
  type Value,
  type Variable,
} from '../../cel/index.js';
import type { Scope } from '../evaluate/scope.js';
import type { CompiledPolicy, CompiledVariable, Expression } from './compiled.js';
import { readsEntry } from './secrets.js';

type Names = Record<string, Variable<Scope>>;
type Read = Variable<Scope>['read'];

/** What the expressions of one policy share while they are compiled. */
export interface Compilation {
  kubeVersion: KubeVersion | undefined;
  /** Rules often repeat an expression, and a mutant repeats all but one. */
  programs: Map<string, { program: Program<Scope>; references: Reference[] }>;
  /** The keys of `params` and of `context`. */
  keys: Record<string, readonly string[]>;
  /** The entries of `context` that hold Secrets, and whether a gate's `objects` may. */
  secrets: { entries: readonly string[]; objects: boolean };
  problems: Diagnostic[];
}

const DYN_MAP = mapOf(STRING, DYN);
const NO_OLD_VALUE = new Failure('oldSelf has no value: this is a create, or the field or item is new');

const readSelf: Read = ({ item }) => (item?.problem === undefined ? (item?.value as Value) : new Failure(item.problem));
const readOld: Read = ({ item }) => (item?.old as Value | undefined) ?? NO_OLD_VALUE;
const readOptionalOld: Read = ({ item }) => (item?.old === undefined ? Optional.none : Optional.of(item.old as Value));
const SELF = { type: DYN, read: readSelf };
const OBJECT: Variable<Scope> = { type: DYN, read: ({ subject }) => subject.object as Value };

const COMMON: Names = {
  context: { type: DYN_MAP, read: ({ run }) => run.context() },
  params: { type: DYN_MAP, read: ({ run }) => run.policy.params as Value },
  now: { type: TIMESTAMP, read: ({ run }) => run.now() },
};
const OF_WRITE: Names = {
  ...COMMON,
  object: OBJECT,
  oldObject: { type: DYN, read: ({ subject }) => subject.oldObject as Value },
  request: { type: DYN, read: ({ run }) => run.request() },
};
const OF_SNAPSHOT: Names = {
  ...COMMON,
  objects: { type: listOf(DYN), read: ({ subject }) => subject.objects as Value },
  kindsWithoutStatus: { type: listOf(DYN), read: ({ subject }) => (subject.kindsWithoutStatus?.() ?? []) as Value },
};

const MAX_TYPE_PARTS = 256;

/** Each variable can double the type of the last, as `{v: v}` does. One past the limit is declared as dyn. */
export function isSmall(type: Type): boolean {
  const parts = [type];
  for (const { params } of parts) if (parts.push(...params) > MAX_TYPE_PARTS) return false;
  return true;
}

/** The names that an expression can read, and the compiling of expressions that read them. */
export class PolicyEnvironment {
  private constructor(
    private readonly compilation: Compilation,
    readonly names: Names,
    /** Equal for two environments in which the same text compiles to the same program. */
    private readonly signature: string,
    private readonly variables: ReadonlyMap<string, CompiledVariable | undefined>,
  ) {}

  /** Inputs are `dyn`, so that what a policy means never depends on a schema. typecheck/ gives them their types. */
  static of(kind: CompiledPolicy['kind'], compilation: Compilation): PolicyEnvironment {
    return new PolicyEnvironment(compilation, kind === 'StatusGate' ? OF_SNAPSHOT : OF_WRITE, '', new Map());
  }

  private with(names: Names, variables = this.variables, mark = ''): PolicyEnvironment {
    const added = Object.entries(names).map(([name, { type }]) => `${mark}${name}:${typeName(type)};`);
    return new PolicyEnvironment(
      this.compilation,
      { ...this.names, ...names },
      this.signature + added.join(''),
      variables,
    );
  }

  withTransition(optional: boolean): PolicyEnvironment {
    const oldSelf = optional ? { type: optionalOf(DYN), read: readOptionalOld } : { type: DYN, read: readOld };
    return this.with({ self: SELF, oldSelf });
  }

  withObject(): PolicyEnvironment {
    return this.with({ self: SELF, object: OBJECT });
  }

  /** A variable that did not compile is still declared, so that its uses are not reported too. */
  withVariable(
    name: string,
    owner: 'policy' | 'rule',
    slot: number,
    compiled: CompiledVariable | undefined,
  ): PolicyEnvironment {
    const read: Read = owner === 'rule' ? (scope) => scope.variable(slot) : ({ run }) => run.scope.variable(slot);
    const full = `variables.${name}`;
    return this.with(
      { [full]: { type: compiled && isSmall(compiled.program.type) ? compiled.program.type : DYN, read } },
      new Map(this.variables).set(full, compiled),
      owner,
    );
  }

  /** Gives `undefined` once it has recorded why the text does not compile. */
  compile(text: string, origin: Origin, wanted?: Type): Expression | undefined {
    const { programs, problems, keys, kubeVersion, secrets } = this.compilation;
    const complain = (message: string, offset: number): void =>
      void problems.push(diagnosticAt('expression', origin, message, offset));
    const before = problems.length;
    let found = programs.get(this.signature + text);
    if (!found) {
      // Gates are never exported, so they can have a function that no API server could stand in for.
      const functions = 'objects' in this.names ? [DUPLICATES, OMIT] : [DUPLICATES];
      const result = compile(text, { variables: this.names, kubeVersion, schemaless: true, functions });
      if (!result.ok) {
        const issues = result.stage === 'parse' ? result.issues.slice(0, 1) : result.issues;
        for (const issue of issues) complain(this.reword(issue, text), issue.offset);
        return undefined;
      }
      found = { program: result.program, references: referencesIn(result.program.ast) };
      programs.set(this.signature + text, found);
    }
    const { program, references } = found;
    if (wanted && program.type.kind !== 'dyn' && typeName(program.type) !== typeName(wanted)) {
      complain(`must give a ${typeName(wanted)}, not ${typeName(program.type)}`, 0);
    }
    for (const { names, nodes } of references) {
      const [root = '', key] = names;
      const known = Object.hasOwn(keys, root) ? keys[root] : undefined;
      if (known && key !== undefined && !known.includes(key)) {
        complain(`spec.${root} has no "${key}"${suggestOrList(key, known)}`, nodes[0]?.start ?? 0);
      }
    }
    const reads = new Set([...program.uses].flatMap((name) => [name, ...(this.variables.get(name)?.reads ?? [])]));
    if (problems.length > before) return undefined;
    const expression = { program, origin, references, reads, readsSecret: false };
    expression.readsSecret =
      readsEntry(expression, secrets.entries) ||
      (secrets.objects && reads.has('objects')) ||
      [...program.uses].some((name) => this.variables.get(name)?.readsSecret);
    return expression;
  }

  private reword(issue: Issue, text: string): string {
    if (issue.code !== 'undeclared') return issue.message;
    const { name } = issue.args;
    const plain = `undeclared reference to '${name}'`;
    const declared = [...this.variables.keys()].map((full) => full.slice('variables.'.length));
    if (declared.includes(name)) return `${plain} (did you mean "variables.${name}"?)`;
    if (name === 'variables' || name.startsWith('variables.')) {
      const parsed = parse(text);
      const read = parsed.ok
        ? referencesIn(parsed.ast).find(({ nodes }) => nodes[0]?.start === issue.offset)?.nodes[1]
        : undefined;
      if (read?.kind !== 'select' || read.optional) return 'a variable is read as variables.NAME';
      const wanted = read.field;
      return `no variable "${wanted}" is defined above this expression${suggestOrList(wanted, declared)}`;
    }
    const known = Object.keys(this.names).filter((other) => !other.includes('.'));
    const elsewhere = ['self', 'oldSelf', 'object', 'oldObject', 'objects', 'request'].includes(name);
    return plain + (elsewhere ? ` (here there are ${known.join(', ')})` : suggest(name, [...known, 'variables']));
  }
}
