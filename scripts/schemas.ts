// Writes schemas/ from the definitions that the loaders check files against.
import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { toJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { gateSchema, overrideSchema, policySchema } from '../src/policy/index.js';
import { suiteSchema } from '../src/suite/index.js';

export const SCHEMA_FOLDER: URL = new URL('../schemas/', import.meta.url);

function render(title: string, schema: v.GenericSchema): string {
  const { $schema, ...body } = toJsonSchema(schema);
  return `${JSON.stringify({ $schema, title, ...body }, undefined, 2)}\n`;
}

/** The text of each schema, by file name. */
export function schemaFiles(): Record<string, string> {
  return {
    'policy.json': render(
      'StatusPolicy, StatusGate or StatusPolicyOverride',
      v.union([policySchema, gateSchema, overrideSchema]),
    ),
    'suite.json': render('StatusPolicyTest', suiteSchema),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  mkdirSync(SCHEMA_FOLDER, { recursive: true });
  for (const [name, text] of Object.entries(schemaFiles())) writeFileSync(new URL(name, SCHEMA_FOLDER), text);
}
