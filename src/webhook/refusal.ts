const STATUS = {
  malformed: 400,
  too_deep: 400,
  unauthorized: 403,
  timeout: 408,
  too_large: 413,
  overloaded: 503,
} as const;

export type RefusalCause = keyof typeof STATUS;
export const REFUSAL_CAUSES = Object.keys(STATUS) as RefusalCause[];

/** A request that gets an HTTP error rather than a verdict. No review from an API server should cause one. */
export class Refusal extends Error {
  readonly statusCode: number;

  constructor(
    override readonly cause: RefusalCause,
    message: string,
  ) {
    super(message);
    this.statusCode = STATUS[cause];
  }
}
