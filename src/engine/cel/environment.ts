// What a rule may call on each version of Kubernetes.

import { cached, type Feature, groupBy, type KubeVersion, type Profile, profileOf } from '../../model/index.js';
import { authorizer } from './library/authorizer.js';
import { conversions } from './library/conversions.js';
import { listExtension } from './library/list-extension.js';
import { lists } from './library/lists.js';
import { namedFormats } from './library/named-formats.js';
import { CIDR, IP, network } from './library/network.js';
import { operators } from './library/operators.js';
import { optionalLists, optionals } from './library/optionals.js';
import type { Overload } from './library/overload.js';
import { quantities } from './library/quantity.js';
import { regex } from './library/regex.js';
import { semver } from './library/semver.js';
import { sets } from './library/sets.js';
import { stringFormatting } from './library/string-format.js';
import { strings } from './library/strings.js';
import { time } from './library/time.js';
import { urls } from './library/url.js';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  listOf,
  mapOf,
  NULL,
  opaqueType,
  STRING,
  TIMESTAMP,
  type Type,
  typeOfType,
  UINT,
} from './types.js';

export interface Environment {
  readonly functions: ReadonlyMap<string, readonly Overload[]>;
  /** The types that an expression can name, as in `type(x) == int`. */
  readonly types: ReadonlyMap<string, Type>;
  readonly profile: Profile;
}

const BASE_LIBRARIES = [
  operators,
  conversions,
  time,
  urls,
  regex,
  lists,
  optionals,
  quantities,
  strings,
  stringFormatting,
  sets,
];
const LATER_LIBRARIES: readonly (readonly [Feature, (profile: Profile) => Overload[]])[] = [
  ['networkLibrary', network],
  ['formatLibrary', namedFormats],
  ['optionalListsLibrary', optionalLists],
  ['semverLibrary', semver],
  ['listExtension', listExtension],
];

function build(profile: Profile, added: readonly Overload[]): Environment {
  const later = LATER_LIBRARIES.flatMap(([feature, library]) => (profile[feature] ? [library] : []));
  const overloads = [...BASE_LIBRARIES, ...later].flatMap((library) => library(profile));
  const named: Type[] = [
    BOOL,
    BYTES,
    DOUBLE,
    DURATION,
    INT,
    NULL,
    STRING,
    TIMESTAMP,
    UINT,
    listOf(DYN),
    mapOf(DYN, DYN),
  ];
  named.push(typeOfType(), opaqueType('optional_type'), ...(profile.networkLibrary ? [IP, CIDR] : []));
  const types = new Map(named.map((type) => [type.name, type]));
  return { functions: groupBy([...overloads, ...added], ({ name }) => name), types, profile };
}

export interface EnvironmentOptions {
  kubeVersion?: KubeVersion;
  /** For an admission policy, which has the functions of `authorizer` too. */
  admission?: boolean;
  /** Functions beside the server's, each with a name of its own. */
  functions?: readonly Overload[];
}

const built = new Map<string, Environment>();

export function environmentFor({ kubeVersion, admission = false, functions = [] }: EnvironmentOptions): Environment {
  const profile = profileOf(kubeVersion);
  return cached(built, `${profile.version} ${admission} ${functions.map(({ name }) => name)}`, () =>
    // An admission policy escapes no name, so `request.namespace` compiles on every version.
    admission
      ? build({ ...profile, reservedFieldNames: true }, [...authorizer(profile.authorizerSelectors), ...functions])
      : build(profile, functions),
  );
}
