export { exampleCommand } from './example.js';
export { Webhook, type WebhookOptions } from './webhook.js';
