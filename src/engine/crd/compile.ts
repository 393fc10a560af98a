import type { CrdRule, SchemaNode } from '../schema/index.js';
import { analyzeCrd } from './accept/analyze.js';
import type { CrdModel } from './definition/model.js';
import { compilerFor, type PreparedRule } from './expression/expressions.js';
import { typeOnWrite } from './expression/self-type.js';
import { causeText } from './faults.js';
import type { Crd, CrdAnalysis, CrdCause, CrdOptions } from './types.js';
import { RuleRun } from './write/rules.js';
import { WriteHandler } from './write/write.js';

/** The server would refuse to create the CRD. */
export class CrdError extends Error {
  override readonly name = 'CrdError';
  readonly causes: CrdCause[];

  constructor(crdName: string | undefined, causes: CrdCause[]) {
    const lines = causes.map((cause) => (cause.field ? causeText({ ...cause, message: cause.detail }) : cause.detail));
    const subject = crdName ? `the CRD ${crdName}` : 'the CRD';
    super(`the API server would refuse ${subject}:${lines.length === 1 ? ' ' : '\n  '}${lines.join('\n  ')}`);
    this.causes = causes.map(
      ({ code: _code, summary: _summary, issues: _issues, wordings: _wordings, ...cause }) => cause,
    );
  }
}

/** Prepares a CRD for judging writes as an API server would. Throws a `CrdError` if the server would refuse the CRD. */
export function compileCrd(crd: unknown, options: CrdOptions = {}): Crd {
  const model = accepted(analyzeCrd(crd, options));
  const handler = new WriteHandler(model);
  let nodes: Map<CrdRule, SchemaNode> | undefined;
  const ruleNodes = (): Map<CrdRule, SchemaNode> => {
    nodes ??= new Map(
      model.versions
        .flatMap(({ root }) => root.nodesWithRules())
        .flatMap((node) => node.rules.map((rule) => [rule, node])),
    );
    return nodes;
  };
  const variant = (replacements?: ReadonlyMap<CrdRule, PreparedRule>): Crd => ({
    group: model.group,
    kind: model.kind,
    model,
    admit(write, observe) {
      const { allowed, causes, object, warnings, message } = this.verdictOn(write, observe);
      return { allowed, causes, object, warnings, message };
    },
    verdictOn(write, observe) {
      const rules = new RuleRun({ ratchet: true, observe, replacements });
      const verdict = handler.admit(write, rules);
      // A rule that does not compile is the CRD's fault, and the full check words it.
      if (rules.broken.length > 0) accepted(analyzeCrd(model.definition, { ...options, verify: 'all' }));
      return verdict;
    },
    read: (stored) => handler.read(stored, 'the stored object'),
    rules: () => [...ruleNodes().keys()],
    withRule(rule, text) {
      const node = ruleNodes().get(rule);
      if (node === undefined) throw new Error("withRule takes one of this CRD's own rules()");
      const replacement = compilerFor(node, typeOnWrite(node) ?? node.schema)?.rule(rule, {
        ...rule.entry,
        rule: text,
      });
      return replacement?.program && variant(new Map(replacements).set(rule, replacement));
    },
  });
  return variant();
}

function accepted({ model, causes }: CrdAnalysis): CrdModel {
  if (causes.length > 0) throw new CrdError(model.name, causes);
  return model;
}
