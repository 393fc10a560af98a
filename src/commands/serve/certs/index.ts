export { certificatesIn, checkPair, issueForLocalhost, type KeyPair } from '../../../sources/certs/index.js';
export { fillCertDir, pairFiles, readCertDir } from './directory.js';
export { SelfManagedCertificate, type SelfManagedSettings } from './self-managed.js';
