// What the server says when a CRD is created.
import { type Profile, profileOf, sameJson } from '../../../model/index.js';
import type { Schema } from '../../schema/index.js';
import type { Decoded } from '../definition/decode.js';
import { type CrdDefinition, decodeDefinition, type VersionDefinition } from '../definition/definition.js';
import { type CrdModel, type CrdVersion, modelOf } from '../definition/model.js';
import { badRequest, invalid, required } from '../faults.js';
import type { AnalyzedRule, CrdAnalysis, CrdCause, CrdOptions } from '../types.js';
import { checkConversion } from './conversion.js';
import { checkApproval, checkGroupAndScope, checkLabel, checkNames, checkOwnMetadata } from './names.js';
import { CrdPlace } from './place.js';
import { checkVersionSchema } from './schema.js';
import { checkColumns, checkDeprecation, checkSelectableFields, checkSubresources } from './version-parts.js';

const KIND = 'CustomResourceDefinition';
const API_VERSION = 'apiextensions.k8s.io/v1';

/** The parts of a version that the server moves up into `spec`, and checks once, when every version has the same. */
const PARTS = ['schema', 'subresources', 'additionalPrinterColumns', 'selectableFields'] as const;
type VersionPart = (typeof PARTS)[number];

function checkShape({ value: { apiVersion, kind }, mismatches }: Decoded<CrdDefinition>): CrdCause[] {
  for (const [key, found, wanted] of [
    ['kind', kind, KIND],
    ['apiVersion', apiVersion, API_VERSION],
  ] as const) {
    const detail = `must be ${wanted}, not ${found}`;
    if (found && found !== wanted) return [{ ...badRequest(detail, [key]), kind: 'malformed' }];
  }
  const lead = `${KIND} in version "v1" cannot be handled as a ${KIND}`;
  return mismatches.map((fault) => ({ ...fault, message: `${lead}: ${fault.message}`, kind: 'malformed' }));
}

function hasDefaults(schema: Schema | boolean | undefined): boolean {
  if (typeof schema !== 'object') return false;
  const below = [schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {})];
  return schema.default !== undefined || below.some(hasDefaults);
}

class VersionsCheck {
  readonly rules: AnalyzedRule[] = [];
  private readonly place = CrdPlace.at('spec.versions');
  private readonly versions: VersionDefinition[];
  private readonly shared: VersionPart[];

  constructor(
    private readonly model: CrdModel,
    private readonly profile: Profile,
    private readonly expressions: boolean,
  ) {
    const { versions = [] } = model.definition.spec;
    this.versions = versions;
    this.shared = PARTS.filter((part) => versions.slice(1).every((one) => sameJson(one[part], versions[0]?.[part])));
  }

  missingSchemas(): CrdCause[] {
    return this.versions.flatMap(({ schema }, index) => {
      const place = this.place.item(index).child('schema').child('openAPIV3Schema');
      return schema?.openAPIV3Schema ? [] : [place.cause('versions', required())];
    });
  }

  eachVersion(): CrdCause[] {
    const { versions, place } = this;
    const causes = versions.flatMap((version, index) => [
      ...checkLabel(version.name, place.item(index).child('name'), 'versions'),
      ...checkDeprecation(version, place.item(index)),
      ...PARTS.filter((part) => !this.shared.includes(part)).flatMap((part) =>
        this.part(part, version, index, place.item(index).child(part)),
      ),
    ]);
    const names = versions.map(({ name }) => name);
    if (new Set(names).size < names.length) {
      causes.push(place.cause('versions', invalid(names, 'must contain unique version names')));
    }
    if (versions.filter(({ storage }) => storage).length !== 1) {
      causes.push(place.cause('versions', invalid(names, 'must have exactly one version marked as storage version')));
    }
    // The server copies the first version's name to a field that v1 no longer has, and checks it again.
    const legacy = CrdPlace.at('spec.version', ['spec', 'versions', 0, 'name']);
    return names[0] ? [...causes, ...checkLabel(names[0], legacy, 'versions')] : causes;
  }

  sharedParts(): CrdCause[] {
    const [first] = this.versions;
    return this.shared.flatMap((part) => {
      const place = CrdPlace.at(`spec.${part === 'schema' ? 'validation' : part}`, ['spec', 'versions', 0, part]);
      return first ? this.part(part, first, 0, place) : [];
    });
  }

  storedVersions(): CrdCause[] {
    const place = CrdPlace.at('status.storedVersions', ['spec', 'versions']);
    const first = this.versions.find(({ storage }) => storage)?.name;
    if (first === undefined) return [place.cause('versions', invalid(null, 'must have at least one stored version'))];
    const listed = this.versions.find(({ name }) => name === first);
    return this.versions
      .filter((version) => version.storage && version !== listed)
      .map(({ name }) => place.cause('versions', invalid([first], `must have the storage version ${name}`)));
  }

  private part(part: VersionPart, version: VersionDefinition, index: number, place: CrdPlace): CrdCause[] {
    if (part === 'subresources') return checkSubresources(version, place);
    if (part === 'additionalPrinterColumns') return checkColumns(version, place);
    if (part === 'selectableFields') return this.selectableFields(version, place);
    if (version.schema?.openAPIV3Schema === undefined) return [];
    const users = this.shared.includes('schema') ? this.versions : [version];
    const hasStatus = users.some(({ subresources }) => subresources?.status);
    const { root } = this.model.versions[index] as CrdVersion;
    const { causes, rules } = checkVersionSchema(root, place.child('openAPIV3Schema'), hasStatus, this.expressions);
    this.rules.push(...rules);
    return causes;
  }

  /** The server looks for the schema only beside the fields, so it refuses a CRD that shares one and not the other. */
  private selectableFields(version: VersionDefinition, place: CrdPlace): CrdCause[] {
    // A server without the feature drops them unread.
    if (version.selectableFields === undefined || !this.profile.selectableFields) return [];
    const schema = version.schema?.openAPIV3Schema;
    const isShared = this.shared.includes('selectableFields');
    if (schema && isShared === this.shared.includes('schema')) return checkSelectableFields(version, schema, place);
    const when = isShared ? 'validations.schema is included' : '`version.schema.openAPIV3Schema` is not included';
    return [place.cause('selectable-field', invalid('', `may only be set when ${when}`))];
  }
}

/**
 * The server's causes for refusing to create a CRD, and what each rule that compiles would cost. With
 * `verify: 'reached'`, no rule or pattern is compiled and no default is checked.
 */
export function analyzeCrd(crd: unknown, { kubeVersion, verify }: CrdOptions = {}): CrdAnalysis {
  const decoded = decodeDefinition(crd);
  const profile = profileOf(kubeVersion);
  const { value: definition, unknownFields } = decoded;
  const model = modelOf(definition, kubeVersion);
  const misshapen = checkShape(decoded);
  if (misshapen.length > 0) return { model, causes: misshapen, rules: [], unknownFields };
  const { versions = [], names, conversion, preserveUnknownFields = false } = definition.spec;
  const check = new VersionsCheck(model, profile, verify !== 'reached');
  const preserving = (detail: string): CrdCause[] =>
    preserveUnknownFields
      ? [CrdPlace.at('spec.preserveUnknownFields').cause('unsupported', invalid(true, detail))]
      : [];
  const defaulted = preserveUnknownFields && versions.some(({ schema }) => hasDefaults(schema?.openAPIV3Schema));
  const causes = [
    checkOwnMetadata(definition, profile),
    checkGroupAndScope(definition),
    check.missingSchemas(),
    defaulted ? preserving('must be false in order to use defaults in the schema') : [],
    check.eachVersion(),
    checkNames(names),
    check.sharedParts(),
    conversion ? checkConversion(conversion, preserveUnknownFields) : [],
    check.storedVersions(),
    checkApproval(definition),
    preserving(
      'cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead',
    ),
  ].flat();
  return { model, causes, rules: check.rules, unknownFields };
}
