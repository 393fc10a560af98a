export type { AdmissionResponse } from './admission/response.js';
export type { SelfManagedSettings } from './certs/index.js';
export { deleteReports, markPoliciesUnserved } from './clean-up.js';
export { exampleCommand } from './example.js';
export { Webhook, type WebhookSettings } from './webhook.js';
