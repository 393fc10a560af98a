export * from './generate/index.js';
export * from './prove/index.js';
