const STATUS = {
  malformed: 400,
  too_deep: 400,
  unauthorized: 403,
  timeout: 408,
  too_large: 413,
  overloaded: 503,
  not_loaded: 503,
} as const;

export type HttpErrorCause = keyof typeof STATUS;
export const HTTP_ERROR_CAUSES = Object.keys(STATUS) as HttpErrorCause[];

/** A request that gets an HTTP error rather than a verdict. The API server then applies `failurePolicy`. */
export class HttpError extends Error {
  readonly statusCode: number;

  constructor(
    override readonly cause: HttpErrorCause,
    message: string,
  ) {
    super(message);
    this.statusCode = STATUS[cause];
  }
}
