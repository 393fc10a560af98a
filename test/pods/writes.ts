// The kinds that the tests guard, and the writes to them. None is a dry run, unless it says so.
import { expect } from 'vitest';
import { policyDocument } from '../policy/widgets.js';
import { smallCrd, succeeds } from '../support/rollout.js';
import { api, apply, eventually, get, installCrd, patch } from './cluster.js';

export const GROUP = 'pods.statusgate.test';
export const POLICIES = '/apis/statusgate.dev/v1/statuspolicies';
const STORED = 50;

/** A kind whose `status.n` may only rise. Valid writes go to the object `good`, and forbidden ones to `bad`. */
export class Guarded {
  name: string;
  spec: object;
  private path: string;

  constructor(readonly kind: string) {
    this.name = `${kind.toLowerCase()}s`;
    this.path = `/apis/${GROUP}/v1/${this.name}`;
    this.spec = {
      match: [{ group: GROUP, kind, resource: this.name }],
      rules: [{ id: 'only-rises', path: 'status.n', rule: 'self >= oldSelf', message: 'may not go down' }],
    };
  }

  async install() {
    await installCrd(smallCrd(GROUP, this.kind));
    for (const name of ['good', 'bad']) await this.create(name, { n: STORED });
  }

  async create(name, status) {
    await succeeds(api('POST', this.path, { apiVersion: `${GROUP}/v1`, kind: this.kind, metadata: { name } }));
    await patch(`${this.path}/${name}/status`, { status });
  }

  /** Applies the policy as an object, and returns as soon as it is Ready. */
  async putInForce() {
    await apply(`${POLICIES}/${this.name}`, policyDocument(this.spec, { name: this.name }));
    await eventually(`${this.name} is Ready`, async () => (await this.readiness())?.status === 'True');
  }

  async readiness() {
    const { metadata, status } = await get(`${POLICIES}/${this.name}`);
    return status?.conditions.find(({ observedGeneration }) => observedGeneration === metadata.generation);
  }

  writeValid = (turn) => api('PATCH', `${this.path}/good/status`, { status: { turn } });
  writeForbidden = (query = '') => api('PATCH', `${this.path}/bad/status${query}`, { status: { n: STORED - 1 } });

  isDenial = ({ status, text }) => status === 422 && text.includes(`${this.name}/only-rises`);
  /** By a dry run. */
  isEnforced = async () => this.isDenial(await this.writeForbidden('?dryRun=All'));
  untilEnforced = () => eventually(`${this.name} is enforced`, this.isEnforced);
  untilNotEnforced = () =>
    eventually(`${this.name} is not enforced`, async () => (await this.writeForbidden('?dryRun=All')).ok);

  // The next three are steps for `amid`.
  stored = async (turn) => {
    const { status, text } = await this.writeValid(turn);
    expect(status, `a valid write: ${text}`).toBe(200);
  };

  denied = async () => {
    const answer = await this.writeForbidden();
    expect(this.isDenial(answer), `a forbidden write: ${answer.status} ${answer.text}`).toBe(true);
  };

  /** For when the webhook cannot answer. `answers` gets each one. */
  notStored = (answers) => async (turn) => {
    const [answer] = await Promise.all([this.writeForbidden(), this.writeValid(turn)]);
    answers.push(answer);
    expect(answer.ok, 'a forbidden write was stored').toBe(false);
  };

  /** It also covers a write whose answer was lost. */
  async expectNothingForbiddenStored() {
    expect((await get(`${this.path}/bad`)).status.n).toBe(STORED);
  }
}
