// The same library as its main entry, built for older engines. The main entry makes its parser's state with an object
// spread, for which Node 20 makes a new hidden class on every call: over many files it parses several times slower.
export {
  DEFAULT_SCALAR_STYLE_RULES,
  defineScalarTag,
  dump,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  NOT_RESOLVED,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type ScalarStyleRule,
  YAMLException,
} from 'js-yaml/browser';
