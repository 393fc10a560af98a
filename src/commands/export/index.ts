export { exportApi } from './api.js';
export { exportCrd } from './crd.js';
export { omittingOptional } from './omissions.js';
export { exportVap, type VapOptions } from './vap.js';
export { fittedToVersions } from './versions.js';
export { exportWebhook, type WebhookExportOptions } from './webhook.js';
