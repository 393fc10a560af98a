export { exampleCommand } from './example.js';
export { Webhook, type WebhookSettings } from './webhook.js';
