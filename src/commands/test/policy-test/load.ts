import { dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { compilePolicies, type PolicySet, type SettingPlace, type Settings } from '../../../engine/policy/index.js';
import type { Vap, VapSet } from '../../../engine/vap/index.js';
import {
  below,
  cached,
  checkShape,
  type Diagnostic,
  DiagnosticError,
  diagnosticAt,
  fieldOf,
  InputError,
  isBuiltIn,
  kindOf,
  type Origin,
  qualifiedKind,
  stringifyJson,
  suggestOrList,
  valueAt,
} from '../../../model/index.js';
import type { Document } from '../../../sources/files/index.js';
import {
  builtInModelsFor,
  builtinNames,
  compileCrdDocument,
  crdsDefining,
  crdsIn,
  findCrd,
  type LoadedPolicies,
  paramCrdsIn,
  readPolicyInputs,
  requireFit,
} from '../../../sources/load/index.js';
import { type CrdUnderTest, type SubjectParts, servedVersions, TestSubject } from '../subject.js';
import type { Suite } from '../suite.js';
import type { TestOptions } from '../types.js';
import { type SetupSpec, type SuiteSpec, suiteError, suiteSchema, type TestSpec } from './schema.js';
import { StepBuilder, type TestState } from './state.js';
import { PolicyTest } from './test.js';

function actionsOf({ action, actions = {} }: SetupSpec): string[] {
  return [...(action ? [action] : []), ...Object.entries(actions).map((entry) => entry.join('='))];
}

/** What the suites of one run have loaded. Most of them name the same policies. */
export class LoadCache {
  /** By paths. */
  readonly policies: Map<string, LoadedPolicies> = new Map();
  readonly crdFiles: Map<string, Document[]> = new Map();
  readonly crds: Map<Document, CrdUnderTest> = new Map();
  /** By policies, CRD and settings. */
  readonly subjects: Map<string, TestSubject> = new Map();
}

class SuiteLoader {
  private readonly origin: Origin;
  private readonly paths: string[];
  private readonly inputs: LoadedPolicies | undefined;
  private readonly start: TestState = { context: [], unknownContext: [], now: Date.now() };

  constructor(
    private readonly document: Document,
    private readonly spec: SuiteSpec,
    private readonly options: TestOptions,
    private readonly loaded: LoadCache,
  ) {
    this.origin = { source: document, path: ['spec'] };
    const { policies = [], crd } = spec;
    if (policies.length === 0 && crd === undefined)
      throw suiteError(this.origin, 'must name "policies", a "crd" or both', 'key');
    this.paths = policies.map((entry) =>
      /^[\w-]+$/.test(entry) && builtinNames().includes(entry) ? entry : this.pathTo(entry),
    );
    const placeOf = (file: string): Origin => below(this.origin, 'policies', Math.max(0, this.paths.indexOf(file)));
    const load = (): LoadedPolicies => this.read(placeOf, () => readPolicyInputs(this.paths, options.kubeVersion));
    this.inputs = spec.policies && cached(loaded.policies, this.paths.join('\n'), load);
  }

  suite(): Suite {
    const { spec, origin } = this;
    const { file } = this.document;
    const problems: Diagnostic[] = [];
    const tests = spec.tests.flatMap((test, index) => this.testsOf(test, below(origin, 'tests', index), problems));
    if (problems.length > 0) throw new DiagnosticError(problems);
    const testsOf = (test: TestSpec): PolicyTest[] => this.testsOf(test, { source: { value: test }, path: [] }, []);
    return {
      file,
      tests,
      marks: (spec.equivalent ?? []).map((mark, index) => ({ ...mark, origin: below(origin, 'equivalent', index) })),
      warnings: this.inputs?.vaps.warnings ?? [],
      candidates: async (target) => (await import('./suggest.js')).candidateTests(target, { file, tests, testsOf }),
    };
  }

  /** One for each version that it runs on. A mistake of its own goes to `problems`, and one of the suite is thrown. */
  private testsOf(test: TestSpec, origin: Origin, problems: Diagnostic[]): PolicyTest[] {
    const subject = this.subjectFor(test, origin);
    const builders = this.versionsFor(test, subject, origin).map((version) => {
      const builder = new StepBuilder(subject, this.spec.listKeys ?? {}, version);
      return { builder, base: builder.arrange(this.start, this.spec, this.origin) };
    });
    try {
      return builders.map(
        ({ builder, base }) => new PolicyTest(test, builder, base, origin, this.spec.now !== undefined),
      );
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      problems.push(...error.diagnostics);
      return [];
    }
  }

  private versionsFor(test: TestSpec, { crd }: TestSubject, origin: Origin): (string | undefined)[] {
    const wanted = test.versions ?? this.spec.versions;
    const at = below(test.versions ? origin : this.origin, 'versions');
    if (wanted && this.spec.crd === undefined)
      throw suiteError(at, '"versions" needs the suite to name a "crd"', 'key');
    if (!wanted || !crd) return [undefined];
    const served = servedVersions(crd);
    if (wanted === 'all') return served;
    const unknown = wanted.find((version) => !served.includes(version));
    if (unknown === undefined) return wanted;
    const message = `${crd.compiled.kind} is not served in version "${unknown}"${suggestOrList(unknown, served)}`;
    throw suiteError(below(at, wanted.indexOf(unknown)), message);
  }

  private pathTo(entry: string): string {
    const joined = isAbsolute(entry) ? entry : join(dirname(this.document.file), entry);
    const path = /^[\w-]+$/.test(joined) ? `.${sep}${joined}` : joined;
    this.options.reads?.(path);
    return path;
  }

  // A missing file is reported where the suite names it, and a broken one at its own line.
  private read<T>(placeOf: (file: string) => Origin, reader: () => T): T {
    try {
      return reader();
    } catch (error) {
      throw error instanceof InputError && error.line === undefined
        ? suiteError(placeOf(error.file), error.message)
        : error;
    }
  }

  private crdsFor(test: TestSpec): Pick<SubjectParts, 'crd' | 'paramCrds'> {
    const { spec, loaded, inputs } = this;
    if (spec.crd === undefined) return {};
    const path = this.pathTo(spec.crd);
    const at = (): Origin => below(this.origin, 'crd');
    const documents = cached(loaded.crdFiles, path, () => this.read(at, () => crdsIn(path)));
    const compile = (document: Document): CrdUnderTest =>
      cached(loaded.crds, document, () => {
        const compiled = compileCrdDocument(document, { kubeVersion: this.options.kubeVersion });
        return { compiled, document, family: `${resolve(document.file)}\n${qualifiedKind(compiled)}` };
      });
    const objects = [test.object, ...test.steps.map(({ create }) => create), spec.object];
    const apiVersion = spec.object?.apiVersion ?? '*/*';
    const kinds = objects.flatMap((object) => (object?.kind ? kindOf({ apiVersion, ...object }) : []));
    const paramCrds = inputs ? paramCrdsIn(documents, inputs.vaps).map((one) => compile(one).compiled) : [];
    if (inputs?.vaps.policies.length && kinds[0] && isBuiltIn(kinds[0])) return { paramCrds };
    // A lone CRD is used whatever its kind, so that a test can expect it to refuse another.
    const kind = kinds.find((one) => crdsDefining([one], documents).length > 0) ?? kinds[0];
    const wanted = documents.length === 1 || !kind ? [] : [kind];
    return { crd: compile(this.read(at, () => findCrd(path, wanted, documents))), paramCrds };
  }

  private subjectFor(test: TestSpec, origin: Origin): TestSubject {
    const { spec, inputs } = this;
    const settings: Settings = {
      params: { ...spec.params, ...test.params },
      match: test.match ?? spec.match,
      actions: [...(test.action ? [] : actionsOf(spec)), ...actionsOf(test)],
      kubeVersion: this.options.kubeVersion,
    };
    // What was exported has the suite's settings built in.
    const ownSettings = Boolean(test.params ?? test.match ?? test.action ?? test.actions);
    const { crd, paramCrds } = this.crdsFor(test);
    const isolated = ownSettings && Boolean(inputs?.vaps.policies.length);
    const key = stringifyJson([this.paths, crd?.family, paramCrds?.length, settings, isolated]);
    return cached(this.loaded.subjects, key, () => {
      const policies = this.compile(settings, crd, test, origin);
      const isExport = ({ exportOf }: Vap): boolean =>
        Boolean(policies?.policies.some(({ name }) => name === exportOf));
      const only = (keep: (vap: Vap) => boolean): VapSet | undefined =>
        inputs?.vaps.policies.some(keep) ? inputs.vaps.with(inputs.vaps.policies.filter(keep)) : undefined;
      const exported = ownSettings ? undefined : only(isExport);
      return new TestSubject({ policies, crd, paramCrds, vaps: only((vap) => !isExport(vap)), exported });
    });
  }

  private compile(
    settings: Settings,
    crd: CrdUnderTest | undefined,
    test: SetupSpec,
    origin: Origin,
  ): PolicySet | undefined {
    if (!this.spec.policies && Object.keys({ ...settings.params, ...settings.match, ...settings.actions }).length === 0)
      return undefined;
    let set: PolicySet;
    try {
      set = compilePolicies(this.inputs?.policies ?? [], settings);
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      throw new DiagnosticError(error.diagnostics.map((problem) => this.placeSetting(problem, test, origin)));
    }
    const unmatched = [...set.policies, ...set.gates].find(({ matches }) => matches.length === 0);
    if (unmatched)
      throw suiteError(
        this.origin,
        `${unmatched.name} has no match: name its kinds here, as match: [GROUP/KIND/RESOURCE]`,
        'key',
      );
    if (crd) requireFit(set, crd.compiled.model.versions);
    requireFit(set, builtInModelsFor(set, this.options.kubeVersion));
    return this.spec.policies && set;
  }

  /** Puts a mistake in a setting where the test, or else the suite, gives that setting. */
  private placeSetting(problem: Diagnostic, test: SetupSpec, origin: Origin): Diagnostic {
    if (problem.code !== 'setting') return problem;
    const { option, entry = '' } = problem.args as SettingPlace;
    if (option === 'kubeVersion') return problem;
    const path = option === 'match' ? [option] : [option, entry.replace(/=\w*$/, '')];
    const holder = valueAt(test, path) === undefined ? this.origin : origin;
    return diagnosticAt('setting', below(holder, ...path), problem.message, 'key');
  }
}

/** Checks a StatusPolicyTest, and loads the policies and the CRD that it names. */
export function loadPolicySuite(document: Document, options: TestOptions, loaded: LoadCache): Suite {
  const shape = checkShape(suiteSchema, document);
  if (shape.problems) throw new DiagnosticError(shape.problems);
  // The parsed value is used as it is: valibot's copy drops keys such as "constructor".
  return new SuiteLoader(document, fieldOf(document.value, 'spec') as SuiteSpec, options, loaded).suite();
}
