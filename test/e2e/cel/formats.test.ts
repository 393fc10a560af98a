import { expect, onTestFinished, test } from 'vitest';
import { ControlPlane } from '../../../scripts/control-plane.js';
import { stringFormat } from '../../../src/engine/cel/index.js';
import { FORMAT_SAMPLES } from '../../support/cel-formats.js';
import { install } from './server.js';

/** A text, and each way to drop one character of it or put one in. */
function damaged(text: string): string[] {
  const places = Array.from({ length: text.length + 1 }, (_, index) => index);
  const cut = places.map((index) => text.slice(0, index) + text.slice(index + 1));
  return [
    text,
    ...cut,
    ...places.flatMap((index) => [...'0a .:-@("'].map((char) => text.slice(0, index) + char + text.slice(index))),
  ];
}

test('each string format takes what the server takes', async () => {
  const plane = await ControlPlane.start();
  onTestFinished(() => plane.stop());
  const formats = Object.keys(FORMAT_SAMPLES);
  const properties = Object.fromEntries(
    formats.map((format) => [format, { type: 'array', items: { type: 'string', format } }]),
  );
  const attempt = await install(plane, { type: 'object', properties });
  const differences = [];
  for (const [format, { good, bad }] of Object.entries(FORMAT_SAMPLES)) {
    const texts = [...new Set([...good, ...bad].flatMap(damaged))];
    const refused = new Set((await attempt({ [format]: texts })).map(({ field }) => field));
    for (const [index, text] of texts.entries()) {
      const ours = stringFormat(format)(text);
      if (ours === refused.has(`spec.${format}[${index}]`))
        differences.push(`${format} ${JSON.stringify(text)}: we say ${ours}`);
    }
  }
  expect(differences).toEqual([]);
});
