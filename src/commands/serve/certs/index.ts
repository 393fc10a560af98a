export { fillCertDir, pairFiles, readCertDir } from './directory.js';
export { SelfManagedCertificate, type SelfManagedSettings } from './self-managed.js';
