// Run with a small heap: parses the largest list of each item that checkStructure lets through, and prints its length.
import { parseBody } from '../../src/commands/serve/admission/parse.js';
import { checkStructure } from '../../src/commands/serve/admission/structure.js';

// The long integer has it parsed twice, and the wide character doubles the size of its text.
const listOf = (item, count) => `["Ā",${`${item},`.repeat(count)}9007199254740993]`;

function passes(text) {
  try {
    checkStructure(text);
    return true;
  } catch {
    return false;
  }
}

for (const item of process.argv.slice(2)) {
  let count = 1000;
  while (passes(listOf(item, Math.ceil(count * 1.1)))) count = Math.ceil(count * 1.1);
  console.log(parseBody(listOf(item, count)).length);
}
