import { judgeDefinition } from './accept/analyze.js';
import { type Definition, decodeDefinition } from './definition.js';
import { environmentFor } from './expressions.js';
import { causeText } from './faults.js';
import { rootNode, type SchemaNode } from './node.js';
import { type PreparedRule, prepareRule, RuleRun } from './rules.js';
import { typeOnWrite } from './self-type.js';
import { Storage } from './storage.js';
import type {
  Admission,
  CompiledCrd,
  CrdCause,
  CrdOptions,
  CrdRule,
  JsonObject,
  RuleObserver,
  Write,
} from './types.js';
import { WriteHandler } from './write.js';

/** The server would refuse to create the CRD. */
export class CrdError extends Error {
  override readonly name = 'CrdError';

  constructor(
    crdName: string | undefined,
    readonly causes: CrdCause[],
  ) {
    const lines = causes.map((cause) => (cause.field ? causeText({ ...cause, message: cause.detail }) : cause.detail));
    const subject = crdName ? `the CRD ${crdName}` : 'the CRD';
    super(`the API server would refuse ${subject}:${lines.length === 1 ? ' ' : '\n  '}${lines.join('\n  ')}`);
  }
}

/** What a CRD shares with the copies that `withRule` makes. */
interface Shared {
  definition: Definition;
  handler: WriteHandler;
  /** Throws if a full check finds fault. */
  verify(): void;
  ruleNodes(): Map<CrdRule, SchemaNode>;
}

class Crd implements CompiledCrd {
  readonly group: string;
  readonly kind: string;

  constructor(
    private readonly shared: Shared,
    private readonly replacements?: ReadonlyMap<CrdRule, PreparedRule>,
  ) {
    this.group = shared.definition.spec.group;
    this.kind = shared.definition.spec.names.kind;
  }

  admit(write: Write, observe?: RuleObserver): Admission {
    const rules = new RuleRun({ ratchet: true, observe, replacements: this.replacements });
    const admission = this.shared.handler.admit(write, rules);
    if (rules.broken.length > 0) this.shared.verify();
    return admission;
  }

  read(stored: unknown): JsonObject {
    return this.shared.handler.read(stored, 'the stored object');
  }

  rules(): readonly CrdRule[] {
    return [...this.shared.ruleNodes().keys()];
  }

  withRule(rule: CrdRule, text: string): CompiledCrd | undefined {
    const node = this.shared.ruleNodes().get(rule);
    if (node === undefined) throw new Error("withRule takes one of this CRD's own rules()");
    const environment = environmentFor(typeOnWrite(node) ?? node.schema, node.resourceRoot, node.origin.kubeVersion);
    const replacement = environment && prepareRule(rule, { ...rule.entry, rule: text }, environment);
    if (replacement?.expression.program === undefined) return undefined;
    return new Crd(this.shared, new Map(this.replacements).set(rule, replacement));
  }
}

function rulesUnder(roots: SchemaNode[]): Map<CrdRule, SchemaNode> {
  const nodes = roots.flatMap((root) => root.nodesWithRules());
  return new Map(nodes.flatMap((node) => node.rules.map((rule) => [rule, node])));
}

/** Prepares a CRD for judging writes as an API server would. Throws a `CrdError` if the server would refuse the CRD. */
export function compileCrd(crd: unknown, { kubeVersion, verify = 'all' }: CrdOptions = {}): CompiledCrd {
  const decoded = decodeDefinition(crd);
  const definition = decoded.value;
  const check = (expressions: boolean): void => {
    const { causes } = judgeDefinition(decoded, { kubeVersion, expressions });
    if (causes.length > 0) throw new CrdError(definition.metadata.name, causes);
  };
  check(verify !== 'reached');
  const versions = (definition.spec.versions ?? []).map((version, index) => ({
    apiVersion: `${definition.spec.group}/${version.name}`,
    version,
    root: rootNode(version, index, kubeVersion),
  }));
  let nodes: Map<CrdRule, SchemaNode> | undefined;
  return new Crd({
    definition,
    handler: new WriteHandler(definition, new Storage(definition, versions)),
    verify: () => check(true),
    ruleNodes: () => {
      nodes ??= rulesUnder(versions.map(({ root }) => root));
      return nodes;
    },
  });
}

/** The rules of every version, whether or not they compile. */
export function listRules(crd: unknown): CrdRule[] {
  const versions = decodeDefinition(crd).value.spec.versions ?? [];
  return [...rulesUnder(versions.map((version, index) => rootNode(version, index, undefined))).keys()];
}
