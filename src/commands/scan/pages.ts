export { ListPages } from '../../sources/files/index.js';
