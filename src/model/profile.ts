// What differs between versions of Kubernetes. No other module compares versions.

export const KUBE_VERSIONS = ['1.30', '1.31', '1.32', '1.33', '1.34', '1.35', '1.36', '1.37'] as const;
export type KubeVersion = (typeof KUBE_VERSIONS)[number];
/** The newest that the tests hold to a real server. */
export const DEFAULT_KUBE_VERSION: KubeVersion = '1.34';

/**
 * The first version that has each feature. For a CEL library, that is the first whose server accepts it in a new rule:
 * one release after it shipped, since a server must be able to roll back to the release before.
 */
const FEATURES = {
  networkLibrary: '1.31',
  selectableFields: '1.31',
  formatLibrary: '1.32',
  authorizerSelectors: '1.32',
  /** `self.namespace` may stand for `self.__namespace__`. */
  reservedFieldNames: '1.32',
  optionalListsLibrary: '1.33',
  twoVariableLoops: '1.33',
  /** A Pod keeps `hostUsers` and `procMount`. */
  userNamespaces: '1.33',
  semverLibrary: '1.34',
  /** cel-go's `sort`, `sortBy`, `distinct`, `flatten`, `slice`, `reverse` and `lists.range`. */
  listExtension: '1.35',
  /** The string formats `k8s-short-name` and `k8s-long-name`. */
  nameFormats: '1.35',
  /** A failed rule shows its value, not the name of its type. */
  ruleValuesShown: '1.35',
  /** Errors in labels say "label key" and "bytes", not "qualified name" and "characters". */
  labelKeyWording: '1.35',
  /** A number and its bounds must fit `int32`, `int64` or `float`, and an integer with no format must fit `int64`. */
  numericFormats: '1.36',
  /** MutatingAdmissionPolicy is served as v1. */
  mutatingPolicies: '1.36',
  /** The name of a Service may start with a digit. */
  relaxedServiceNames: '1.36',
  /** For cost, `metadata.name` and `generateName` are no longer than a name can be. */
  boundedNames: '1.37',
  /** `startsWith` and `endsWith` are charged by the size of their argument, not of their target. */
  affixCostByArgument: '1.37',
  /** A set or a map list does not equal a list that repeats an item, and `+` leaves a set as it was. */
  exactKeyedLists: '1.37',
} as const satisfies Record<string, KubeVersion>;

export type Feature = keyof typeof FEATURES;
export type Profile = { readonly version: KubeVersion } & Readonly<Record<Feature, boolean>>;

const PROFILES = new Map(
  KUBE_VERSIONS.map((version, index) => {
    const features = Object.entries(FEATURES).map(([name, since]) => [name, index >= KUBE_VERSIONS.indexOf(since)]);
    return [version, { version, ...Object.fromEntries(features) } as Profile];
  }),
);

/** Reads `1.36`, `v1.36` or `1.36.2`. Undefined for anything else, and for a version that is not known. */
export function parseKubeVersion(text: string): KubeVersion | undefined {
  const minor = /^v?(\d+\.\d+)(?:\.\d+)?$/.exec(text)?.[1];
  return KUBE_VERSIONS.find((known) => known === minor);
}

export function profileOf(version: KubeVersion = DEFAULT_KUBE_VERSION): Profile {
  const profile = PROFILES.get(version);
  if (!profile) throw new RangeError(`kubeVersion must be one of ${KUBE_VERSIONS.join(', ')}, not ${version}`);
  return profile;
}
