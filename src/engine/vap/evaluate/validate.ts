// One run of one policy: its match conditions, validations, messages and audit annotations, within the cost budgets.
import { Failure, type Result, trimSpace } from '../../cel/index.js';
import { usableMessage } from '../../rule/index.js';
import type { VapDecision, VapEvaluation, VapExpression } from '../types.js';
import { VapActivation, type VapInput } from './activation.js';

const BUDGET = 10_000_000;
const MATCH_BUDGET = 2_500_000;
const LONGEST_ANNOTATION = 10_240;
const OUT_OF_BUDGET = 'validation failed due to running out of cost budget, no further validation rules will be run';

export interface VapRunResult {
  decisions: VapDecision[];
  /** The match condition that was false. */
  skippedBy?: string;
  /** What the input would have to state for the rest to be judged. */
  needs?: string | undefined;
  annotations?: [key: string, value: string][];
}

/** Undefined if the budget runs out. An absent expression gives null. */
function evaluateAll(
  expressions: readonly (VapExpression | undefined)[],
  activation: VapActivation,
  budget: number,
): Result[] | undefined {
  const results: Result[] = [];
  for (const expression of expressions) {
    results.push(expression ? activation.evaluate(expression) : null);
    if (activation.cost > budget) return undefined;
  }
  return results;
}

function errorText({ program }: VapExpression, { message }: Failure): string {
  return `expression '${program.source}' resulted in error: ${message}`;
}

function onlyError(rule: string, message: string): VapRunResult {
  return { decisions: [{ rule, message, errored: true }] };
}

/** Undefined if every condition holds. A false one outweighs an error in another. */
function checkConditions(input: VapInput): VapRunResult | undefined {
  const { guards } = input.vap;
  const activation = new VapActivation(input, 'matchCondition');
  const results = evaluateAll(guards, activation, MATCH_BUDGET);
  if (!results) return onlyError('matchConditions', OUT_OF_BUDGET);
  const unmet = guards[results.indexOf(false)];
  if (unmet) return { decisions: [], skippedBy: unmet.name };
  const errors = new Set(
    guards.flatMap((one, at) => (results[at] instanceof Failure ? errorText(one, results[at]) : [])),
  );
  if (errors.size === 0) return undefined;
  if (activation.needs) return { decisions: [], needs: activation.needs };
  const text = [...errors].join(', ');
  return onlyError('matchConditions', errors.size > 1 ? `[${text}]` : text);
}

export function runVap(input: VapInput, observe?: (evaluation: VapEvaluation) => void): VapRunResult {
  const { vap } = input;
  const { validations, auditAnnotations } = vap;
  const stopped = checkConditions(input);
  if (stopped?.skippedBy !== undefined)
    for (const validation of validations) observe?.({ vap, validation, outcome: 'guarded', values: () => ({}) });
  if (stopped) return stopped;

  const activation = new VapActivation(input, 'validation');
  const results = evaluateAll(
    validations.map(({ condition }) => condition),
    activation,
    BUDGET,
  );
  if (!results) return onlyError('cost', OUT_OF_BUDGET);
  // The server evaluates the messages of validations that pass too, and fails them all if that is over the budget.
  const messages = evaluateAll(
    validations.map(({ messageExpression }) => messageExpression),
    new VapActivation(input, 'messageExpression'),
    BUDGET - activation.cost,
  );
  const run: VapRunResult = { decisions: [] };
  for (const [index, validation] of validations.entries()) {
    const { id: rule, condition, message, reason } = validation;
    const result = results[index];
    const values = (): Record<string, unknown> => activation.valuesRead(condition);
    const error =
      result instanceof Failure
        ? errorText(condition, result)
        : !messages && `failed messageExpression: ${OUT_OF_BUDGET}`;
    observe?.({ vap, validation, outcome: error ? 'error' : result === true ? 'pass' : 'fail', values });
    if (result instanceof Failure && activation.needs) run.needs = activation.needs;
    else if (error) run.decisions.push({ rule, message: error, errored: true, values });
    else if (result !== true)
      run.decisions.push({
        rule,
        message: usableMessage(messages?.[index]) ?? message,
        reason,
        errored: false,
        values,
      });
  }

  const auditing = new VapActivation(input, 'auditAnnotation');
  const annotations = evaluateAll(auditAnnotations, auditing, BUDGET);
  if (!annotations) return onlyError('cost', OUT_OF_BUDGET);
  run.annotations = [];
  for (const [index, expression] of auditAnnotations.entries()) {
    const result = annotations[index];
    const text = typeof result === 'string' ? trimSpace(result) : '';
    if (text) run.annotations.push([expression.name, text.slice(0, LONGEST_ANNOTATION)]);
    if (!(result instanceof Failure)) continue;
    if (auditing.needs) run.needs ??= auditing.needs;
    else
      run.decisions.push({
        rule: 'auditAnnotations',
        message: errorText(expression, result),
        errored: true,
        alwaysDenies: true,
      });
  }
  return run;
}
