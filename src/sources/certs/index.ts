export { BACKDATE_MS, DAY_MS, issueCa, issueForLocalhost, issueForUser, issueLeaf } from './issue.js';
export { certificateBlocks, certificatesIn, checkPair, holdsKey, type KeyPair } from './pem.js';
