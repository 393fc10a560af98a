const [A, B] = ['a', 'b'].map((name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n`);
const JSON_A = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } });

/** Files of sound ConfigMaps. Where kubectl does not create them all, the second item is what `validate` says. */
export const FILE_FORMS: [text: string, fault?: string][] = [
  [`[${JSON_A}]`, 'no array'],
  [`${B}---\n- ${JSON_A}\n`, 'no array'],
  [`%YAML 1.1\n---\n${A}`, 'no YAML directive'],
  [`# note\n%TAG ! tag:example.com,2000:\n---\n${A}`, 'no YAML directive'],
  [`${A}...\n%YAML 1.1\n---\n${B}`],
  [`${B}--- ${JSON_A}\n`, 'only a comment after "---"'],
  [`--- !!map\n${A}`, 'only a comment after "---"'],
  [`--- # note\n${A}---  \n${B}`],
  [`...\n${A}`, 'without a document'],
  [`${A}---\n# note\n...\n`, 'without a document'],
  [`---\n...\n---\n${A}`],
  [`---\n${A}...\n---\n${B}...\n# note\n`.replaceAll('\n', '\r\n')],
  [`${A}...\n${B}`, 'drops a document'],
  [`${A}... # note\n${B}`, 'drops a document'],
  [`---\n${JSON_A}\n---\n${B}`],
  [`${A}data:\n  a: |\n    --- a\n    ...\n    %YAML\n`],
  [`${A}---\nstray\n`, 'not a Kubernetes object'],
  [`42\n---\n${A}`, 'not a Kubernetes object'],
  [`${A}---\n[] # note\n`, 'not a Kubernetes object'],
  [`${JSON_A}\n[]\n`, 'not a Kubernetes object'],
  [`${A}---\ndata: {a: b}\n`, 'not a Kubernetes object'],
  [`null\n---\n${A}---\n{apiVersion: v1, kind: List, items: []}\n`],
  [`# note\n---#note\n${A}---#note: a\n${B}---#note`],
  [`${A}---#note\n${B}`.replaceAll('\n', '\r\n')],
  [`---#note\n${A}`, 'document separator'],
  [`${A}---\n---#note\n${B}`, 'not a Kubernetes object'],
  [`${A}---#note\n---#note\n${B}`, 'document separator'],
  [`${JSON_A}\n---#note\n${B}`, 'document separator'],
];
