export * from './generate/index.js';
export * from './keywords.js';
export * from './prove/index.js';
