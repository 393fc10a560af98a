import { readdirSync, readFileSync } from 'node:fs';
import * as v from 'valibot';
import { isMap, isScalar, parseDocument } from 'yaml';
import { gateSchema, policySchema } from '../../src/engine/policy/index.js';
import { code, page, prose, table } from './markdown.js';

const POLICIES = new URL('../../policies/', import.meta.url);

/** Each param, its default, and the comment above it. */
function params(node: unknown): string[][] {
  if (!isMap(node)) return [];
  return node.items.map(({ key, value }, index) => {
    const comment = (isScalar(key) && key.commentBefore) || (index === 0 && node.commentBefore) || '';
    return [code(String(key)), code(JSON.stringify(value)), prose(comment)];
  });
}

function section(name: string): string[] {
  const document = parseDocument(readFileSync(new URL(`${name}/policy.yaml`, POLICIES), 'utf8'), { merge: true });
  const { kind, spec } = v.parse(v.union([policySchema, gateSchema]), document.toJS());
  const kinds = spec.match?.map((match) => match.kind).join(', ') ?? 'the kinds that you name';
  const says = (rule: { message?: string | null; description?: string | null }): string[] =>
    [rule.message, rule.description].map((text) => prose(text ?? ''));
  const overTime = ('overTime' in spec && spec.overTime) || [];
  return [
    `## ${name}`,
    `A [${kind}](../../policies/${name}/policy.yaml) for ${kinds}. ${prose(spec.description ?? '')}`,
    ...table(
      ['Rule', 'Action', 'Message', 'Notes'],
      (spec.rules ?? []).map((rule) => [code(rule.id), rule.action ?? spec.action ?? 'deny', ...says(rule)]),
    ),
    ...table(
      ['Rule over time', 'Limit', 'Message', 'Notes'],
      overTime.map((rule) => {
        const { within, atMost } = rule;
        const limit = atMost ? `at most ${atMost.times} per ${atMost.per}` : within ? `within ${within}` : 'eventually';
        return [code(rule.id), prose(limit), ...says(rule)];
      }),
    ),
    ...table(['Param', 'Default', 'Meaning'], params(document.getIn(['spec', 'params']))),
    ...table(
      ['Exemption', 'Lifts', 'Reason'],
      (spec.exemptions ?? []).map(({ id, rules, reason }) => [code(id), rules.map(code).join(', '), prose(reason)]),
    ),
  ];
}

export const builtInsPage = (): string =>
  page('policies/', [
    '# Built-in rules',
    '[Built-in policies](../built-in-policies.md) says when to use each, and what it has been tried against.',
    ...readdirSync(POLICIES).sort().flatMap(section),
  ]);
