export { macroOf, presenceTestOf } from './check/macros.js';
export { type Reference, referencesIn } from './check/references.js';
export { keepsItems, nodesOf, operandsOf, type Typed, type TypedOf } from './check/typed.js';
export { compile, type Program, untypedTree } from './compile.js';
export { estimateCost } from './cost/estimate.js';
export type { SizeBounds } from './cost/paths.js';
export { saturate } from './cost/sizes.js';
export { CelError, evaluate } from './evaluate.js';
export { parseSchemaDuration } from './go/duration.js';
export { stringFormat } from './go/formats.js';
export { compileRegex, loadRe2, type Regex } from './go/regex.js';
export { formatDouble, formatFixed, goQuote, trimSpace } from './go/strconv.js';
export { parseDate, parseRfc3339 } from './go/time.js';
export { parseUrl } from './go/url.js';
export { type AccessCheck, AUTHORIZER, CheckBuilder, RESOURCE_CHECK } from './library/authorizer.js';
export { DUPLICATES } from './library/duplicates.js';
export { OMIT } from './library/omit.js';
export { isAccess } from './plan/access.js';
export { Meter, PER_CALL_LIMIT, type Variable } from './plan/frame.js';
export { resetAfterTermination } from './plan/run.js';
export {
  type BinaryOperator,
  children,
  type Expr,
  type ExprOf,
} from './syntax/ast.js';
export { escapeName, unescapeName } from './syntax/escape.js';
export type { Issue } from './syntax/issues.js';
export { tokenEnd } from './syntax/lexer.js';
export { parse } from './syntax/parser.js';
export { canonical, print } from './syntax/print.js';
export { RESERVED_WORDS } from './syntax/words.js';
export {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  listOf,
  mapOf,
  objectType,
  optionalInner,
  optionalOf,
  STRING,
  TIMESTAMP,
  type Type,
  typeName,
} from './types.js';
export { findIn, itemAt, itemsOf, sizeOf } from './values/collections.js';
export { equals, equalsDirectly } from './values/compare.js';
export { COST_EXCEEDED, spend } from './values/effort.js';
export { isLargerThan } from './values/extent.js';
export { chargeWork, InlineBudget } from './values/inline-budget.js';
export * from './values/model.js';
export { Optional } from './values/optional.js';
export { toPlain } from './values/plain.js';
export { codePointLength } from './values/text.js';
export { Duration, Timestamp } from './values/time.js';
