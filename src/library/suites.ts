// `statusgate/suites`: what `statusgate test` runs.
export { type CaseResult, runSuites, type TestOptions, type TestReport } from '../commands/test/index.js';
