export { exportApi } from './api.js';
export { type CrdExportOptions, type ExportedCrd, exportCrd } from './crd.js';
export { omittingOptional } from './omissions.js';
export { type ExportedVaps, exportVap, type VapOptions } from './vap.js';
export { fittedToVersions } from './versions.js';
export { exportWebhook, type WebhookExportOptions } from './webhook.js';
