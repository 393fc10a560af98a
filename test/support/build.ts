// Tests of the command line run the built program, so every test run builds it first.
export default async function setup() {
  await import('../../scripts/build.js');
}
