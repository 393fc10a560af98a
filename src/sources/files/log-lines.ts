// What log collectors put around a line of JSON.

/**
 * A node's name (`oc adm node-logs`), a time and a stream (`aws logs tail`, an S3 export, a container runtime), or a pod
 * (`kubectl logs --prefix`). A first word that ends in a colon and a space is a key of YAML.
 */
const PREFIX = /^(?!\S+:\s)(?:\w|\[\w[^\s\]]*\] )[^{"\p{Cc}]{0,300}\t?(?=\{")/u;
/** The header of klog, or of the logrus that EKS's authenticator uses, perhaps behind such a prefix. */
const COMPONENT_LOG = /^(?:\S+[ \t]){0,3}(?:[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ |time="[^"]+" level=)/;
const AUDIT_FIELD = /"(?:auditID|stageTimestamp|kind": ?"Event)"/;

export function withoutPrefix(line: string): string {
  return line[0] === '{' || line[0] === ' ' ? line : line.replace(PREFIX, '');
}

/** Whether a line is from the log of a Kubernetes component or of kubectl, which may share a stream with the records. */
export function isComponentLog(line: string): boolean {
  return line[0] !== '-' && line[0] !== '#' && COMPONENT_LOG.test(line) && !/^\S+:\s/.test(line);
}

/** Whether some text holds an audit event, or a part of one. */
export function hasAuditField(text: string): boolean {
  return AUDIT_FIELD.test(text);
}
