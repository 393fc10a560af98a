/** Not for users: `watch --envtest` has envtest run statusgate with this first argument, in place of kube-apiserver. */
export const SHIM_COMMAND = 'envtest-shim';
