// Asks the solver about one claim: with quantifiers, which prove quickly, and then with unrolled loops, which find
// counterexamples quickly.
import type { InputPlace } from './input.js';
import { SmtQuery, TooLarge } from './query.js';
import type { Solver } from './solver.js';
import { apply, FALSE, type SmtTerm, TRUE, Unsupported } from './terms.js';

export type ProofResult =
  | { result: 'proved' }
  /** It holds wherever no list or map has more than `bound` items. */
  | { result: 'bounded'; bound: number }
  | { result: 'unknown'; reason: string };

/** `counterexample` reads the solver's model, so it is good until the next query. It has not been replayed. */
export type Decision<T> = ProofResult & { counterexample?: T };

export interface Encoding<T> {
  roots: readonly InputPlace[];
  /** The premises, and if `refuted` holds also that the claim is false. It is called until it reaches no more places. */
  formula(refuted: SmtTerm): SmtTerm;
  counterexample: T;
}

export type Claim<T> = (query: SmtQuery) => Encoding<T>;

export const BOUND = 4;
const SMALL_BOUND = 2;
const MOST_PASSES = 4;

export function unknownResult(reason: string): ProofResult {
  return { result: 'unknown', reason };
}

/** Asks no solver. Folding constants alone may refute every counterexample, as to a rule about a field that the base lacks. */
export function decideByFolding<T>(claim: Claim<T>): Decision<T> {
  const folded = (refuted: SmtTerm): SmtTerm => claim(new SmtQuery()).formula(refuted);
  try {
    if (folded(TRUE) === FALSE && folded(FALSE) !== FALSE) return { result: 'proved' };
  } catch (error) {
    if (!(error instanceof Unsupported || error instanceof TooLarge)) throw error;
  }
  return unknownResult('it takes the solver');
}

/** One try. Undefined means that it settled nothing. */
function attempt<T>(solver: Solver, claim: Claim<T>, bound: number | undefined): Decision<T> | undefined {
  const query = new SmtQuery(bound);
  const refuted = query.symbol('refuted', 'Bool');
  const { roots, formula, counterexample } = claim(query);
  const reach = (): number => roots.reduce((total, root) => total + root.reach, 0);
  let whole = TRUE;
  for (let pass = 0, before = -1; pass < MOST_PASSES && reach() > before; pass++) {
    before = reach();
    whole = formula(refuted);
  }
  const premises = `${query.script()}\n${apply('assert', whole)}`;
  const answer = solver.check(`${premises}\n${apply('assert', refuted)}`, { needsModel: bound !== undefined });
  if (answer === 'sat' && bound !== undefined)
    return { ...unknownResult("the solver's counterexample did not hold when it was replayed"), counterexample };
  if (answer !== 'unsat') return undefined;
  // From premises that contradict each other, anything follows. A contradiction shows far sooner than a model does.
  if (solver.check(premises, { brief: true }) === 'unsat')
    return unknownResult('the solver finds no write that reaches this');
  return bound !== undefined && query.cutsLists ? { result: 'bounded', bound } : { result: 'proved' };
}

/** Those premises without which the claim fails even for very short lists. Each one more slows a proof greatly. */
export function neededPremises<P>(
  solver: Solver,
  premises: readonly P[],
  claimOf: (some: readonly P[]) => Claim<unknown>,
): readonly P[] {
  const suffice = (some: readonly P[]): boolean => {
    try {
      return (attempt(solver, claimOf(some), SMALL_BOUND)?.result ?? 'unknown') !== 'unknown';
    } catch (error) {
      if (error instanceof Unsupported || error instanceof TooLarge) return false;
      throw error;
    }
  };
  if (premises.length < 2) return premises;
  const alone = premises.find((one) => suffice([one]));
  if (alone) return [alone];
  return premises.reduce((kept: readonly P[], one) => {
    const rest = kept.filter((other) => other !== one);
    return suffice(rest) ? rest : kept;
  }, premises);
}

/** `claims` are one claim with more and more premises. The fewer that a proof needs, the sooner it comes. */
export function decide<T>(solver: Solver, claims: readonly Claim<T>[], longest: number = BOUND): Decision<T> {
  const tries = [
    ...claims.map((claim) => ({ claim, bound: undefined })),
    ...claims.slice(-1).map((claim) => ({ claim, bound: longest })),
  ];
  for (const { claim, bound } of tries) {
    try {
      const decision = attempt(solver, claim, bound);
      if (decision) return decision;
    } catch (error) {
      if (error instanceof Unsupported)
        return unknownResult('the way to this field is beyond what the prover can encode');
      if (!(error instanceof TooLarge)) throw error;
    }
    if (solver.isMissing) return unknownResult('z3-solver is not installed');
  }
  return unknownResult('the solver gave up');
}
