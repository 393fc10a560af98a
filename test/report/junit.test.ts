import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderJunit } from '../../src/report/junit.js';

test('counts each outcome, for each suite and in all', () => {
  const xml = renderJunit('all', [
    ['one', [{ name: 'a', seconds: 0.25, file: 'a.yaml', line: 3 }]],
    [
      'two',
      [
        { name: 'b', outcome: { kind: 'failure', message: 'short', detail: 'long\ntext' } },
        { name: 'c', outcome: { kind: 'error', message: 'broken' } },
        { name: 'd', outcome: { kind: 'skipped', message: 'later' }, output: 'note' },
      ],
    ],
  ]);
  expect(xml).toContain('<testsuites name="all" tests="4" failures="1" errors="1" skipped="1" time="0.250">');
  expect(xml).toContain('<testsuite name="one" tests="1" failures="0" errors="0" skipped="0" time="0.250">');
  expect(xml).toContain('<testcase name="a" classname="one" file="a.yaml" line="3" time="0.250"/>');
  expect(xml).toContain('<failure message="short">long\ntext</failure>');
  expect(xml).toContain('<skipped message="later">later</skipped>\n      <system-out>note</system-out>');
});

test('markup and control characters stay text', () => {
  const message = '</failure>]]>"&\n\x00\x1b\ud800\uffff😀';
  expect(renderJunit('', [['', [{ name: 'x', outcome: { kind: 'failure', message } }]]])).toContain(
    '<failure message="&lt;/failure&gt;]]&gt;&quot;&amp;&#10;\\u0000\\u001b\\ud800\\uffff😀">' +
      '&lt;/failure&gt;]]&gt;"&amp;\n\\u0000\\u001b\\ud800\\uffff😀</failure>',
  );
});

test('no text adds a tag or a character that XML forbids', () => {
  const unit = fc.oneof(
    fc.constantFrom('<', '>', '"', '&'),
    fc.nat(0xffff).map(String.fromCharCode),
    fc.nat(0xa0).map(String.fromCharCode),
  );
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const xml = renderJunit(text, [[text, [{ name: text, outcome: { kind: 'error', message: text } }]]]);
      expect(xml.match(/</g)).toHaveLength(9);
      expect(xml).toMatch(/^[\t\n -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]*$/u);
      expect(xml).not.toMatch(/&(?!amp;|lt;|gt;|quot;|#\d+;)/);
    }),
    { seed: 1 },
  );
});
