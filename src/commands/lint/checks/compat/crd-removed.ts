import { basename } from 'node:path';
import type { LintCheck } from '../../check.js';

export const crdRemoved: LintCheck = {
  code: 'compat/crd-removed',
  severity: 'error',
  summary: 'A CRD of the base is gone',
  base: 'metadata: {name: widgets.example.com}',
  bad: '{metadata: {name: gadgets.example.com}, spec: {names: {plural: gadgets}}}',
  good: 'metadata: {name: widgets.example.com}',
  crdRemoved: (name, file) => ({
    message: `the CRD ${name} is gone`,
    keys: ['metadata', 'name'],
    notes: [`it was in the base's ${basename(file)}; a tool that prunes will delete it and all its objects`],
  }),
};
