// Makes a `server/` check of each kind of cause for which the API server would refuse a CRD.
import { escapeName, RESERVED_WORDS } from '../../../engine/cel/index.js';
import type { CrdCause, CrdCauseKind } from '../../../engine/crd/index.js';
import type { Schema } from '../../../engine/schema/index.js';
import { KUBE_VERSIONS, type KubeVersion, profileOf, valueAt } from '../../../model/index.js';
import type { CheckDocs, LintCheck, Report } from '../check.js';
import type { CrdContext } from '../crd.js';
import { spanOf } from '../wording.js';
import { adviceFor, spanAt } from './advice.js';

/** `help` is the remedy when there is no more exact one. Undefined leaves the cause out. */
type Explain = (cause: CrdCause, crd: CrdContext, help: string | undefined) => Partial<Report> | undefined;

function firstAccepting({ field }: CrdCause, crd: CrdContext): KubeVersion | undefined {
  const newer = KUBE_VERSIONS.slice(KUBE_VERSIONS.indexOf(profileOf(crd.kubeVersion).version) + 1);
  return newer.find(
    (version) => !crd.analysisFor(version).causes.some((other) => other.field === field && other.issues),
  );
}

const explainMistake: Explain = (cause, crd, help) => {
  const { detail, keys, message, summary, issues = [] } = cause;
  const [first, ...others] = issues.map((issue) =>
    issue.code === 'undeclared' ? `undeclared reference to '${issue.args.name}'` : issue.message,
  );
  const key = keys.findLast((one) => typeof one === 'string');
  const inRule = keys.at(-3) === 'x-kubernetes-validations';
  const plain = key === undefined ? message : `\`${key}\`: ${inRule && detail ? detail : message}`;
  const since = first === undefined ? undefined : firstAccepting(cause, crd);
  const [source, schema] = [keys, keys.slice(0, -3)].map((path) => valueAt(crd.source.value, path));
  const [reserved] = issues.flatMap(({ code, args }) =>
    code === 'undefined-field' && RESERVED_WORDS.has(args.name) ? args.name : [],
  );
  const older = reserved
    ? `write \`${escapeName(reserved)}\`, as \`${reserved}\` is a reserved word`
    : 'write it without the newer function';
  const advice = since
    ? `it compiles from Kubernetes ${since} on; for ${profileOf(crd.kubeVersion).version}, ${older}`
    : (adviceFor(cause, String(source), schema as Schema) ?? help);
  return {
    message: first === undefined ? plain : `${summary}: ${first}`,
    notes: others.map((text) => `also: ${text}`),
    help: advice ? [advice] : [],
  };
};

function spanFor(value: unknown, offset = -1): Report['span'] {
  if (typeof value === 'string') return offset >= 0 ? spanAt(value, offset) : spanOf(value);
  return typeof value === 'object' ? 'key' : undefined;
}

export function refusalChecks<Kind extends CrdCauseKind>(
  kinds: Record<Kind, CheckDocs & { help?: string }>,
  explain: Explain = explainMistake,
): LintCheck[] {
  return Object.entries<CheckDocs & { help?: string }>(kinds).map(([kind, { help, ...docs }]) => ({
    code: `server/${kind}`,
    severity: 'error',
    ...docs,
    refusal(cause, crd) {
      const { message, keys, field, offset } = cause;
      const explained = cause.kind === kind && explain(cause, crd, help);
      return (
        explained && { message, keys, field, span: spanFor(valueAt(crd.source.value, keys), offset), ...explained }
      );
    },
  }));
}
