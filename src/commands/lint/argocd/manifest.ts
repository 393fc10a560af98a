// A resource as Argo CD syncs it: its own sync options, and those of its Application.

import { isObject, listed, stringAt, valueAt } from '../../../model/index.js';
import type { Document } from '../../../sources/files/index.js';
import type { Report } from '../check.js';
import { type Application, applicationOf, optionsOf, ownersOf, SYNC_OPTIONS } from './applications.js';

const HOOKS = ['argocd.argoproj.io/hook', 'helm.sh/hook'];

function isJob(value: unknown): boolean {
  return stringAt(value, 'kind') === 'Job' && stringAt(value, 'apiVersion')?.startsWith('batch/') === true;
}

/** Whether the `argocd/` checks have anything to look at in a document. */
export function isArgoManifest(value: unknown): boolean {
  return isJob(value) || namesArgo(value);
}

/** Whether a document shows that Argo CD is in use. */
export function namesArgo(value: unknown): boolean {
  const annotations = valueAt(value, ['metadata', 'annotations']);
  const annotated =
    isObject(annotations) && Object.keys(annotations).some((key) => key.startsWith('argocd.argoproj.io/'));
  return annotated || applicationOf(value) !== undefined;
}

export class ArgoManifest {
  /** The options in its annotation. */
  readonly own: string[];
  readonly name: string;
  /** Its kind and name, for a message. */
  readonly title: string;
  readonly isJob: boolean;
  /** Leads to the annotation that makes it a hook. */
  readonly hook: string[] | undefined;
  readonly owners: Application[];

  constructor(
    readonly document: Document,
    applications: readonly Application[],
    /** Whether any of the inputs shows that Argo CD is in use. */
    readonly usesArgo: boolean,
  ) {
    const { value } = document;
    this.own = optionsOf(value);
    this.name = stringAt(value, 'metadata', 'name') ?? stringAt(value, 'metadata', 'generateName') ?? '';
    this.title = `${stringAt(value, 'kind')} \`${this.name}\``;
    this.isJob = isJob(value);
    this.hook = HOOKS.map((key) => ['metadata', 'annotations', key]).find(
      (keys) => stringAt(value, ...keys) !== undefined,
    );
    this.owners = ownersOf(document, applications);
  }

  /** Where it is unclear which Application is the owner, all that might be must have the option. */
  inherits(option: string): boolean {
    return this.owners.length > 0 && this.owners.every(({ options }) => options.includes(option));
  }

  has(option: string): boolean {
    return (
      this.own.includes(option) || (!this.own.includes(option.replace('=true', '=false')) && this.inherits(option))
    );
  }

  /** The option in the annotation, or else the resource's name. */
  at(option: string): Pick<Report, 'keys' | 'span'> {
    if (!this.own.includes(option)) return { keys: ['metadata', 'name'] };
    const start = stringAt(this.document.value, ...SYNC_OPTIONS)?.indexOf(option) ?? 0;
    return { keys: SYNC_OPTIONS, span: { start, end: start + option.length } };
  }

  ownerNames(without?: string): string {
    const names = this.owners
      .filter(({ options }) => !without || !options.includes(without))
      .map(({ name }) => `\`${name}\``);
    return listed(names, 'or');
  }
}
