export { fillCertDir, pairFiles, readCertDir } from './directory.js';
export { issueForLocalhost } from './issue.js';
export { certificatesIn, checkPair, type KeyPair } from './pem.js';
export { SelfManagedCertificate, type SelfManagedSettings } from './self-managed.js';
