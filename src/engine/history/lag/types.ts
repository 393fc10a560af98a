/** A write that had no precondition, and replaced a version that its client had not been shown. */
export interface BlindRequest {
  /** Its User-Agent. */
  client: string;
  method: string;
  path: string;
  contentType: string;
  /** Absent if the request named none. */
  fieldManager?: string | undefined;
  /** The last version of the object that a watch or a list gave the client. */
  view: { resourceVersion: string; status?: unknown };
}

/** What a recording says of `--lag` as a whole: one line as the command starts, and one when it has ended. */
export interface LagRecord {
  /** The shapes of the writes in `--baseline`. */
  baseline?: string[];
  /** How many watch events were delayed. */
  delayed?: number;
}

/** What a finding of the rule `stale-overwrite` has beside the fields of any violation. */
export interface StaleOverwrite {
  request: Omit<BlindRequest, 'view'>;
  /** The last version that the writer had been shown. */
  seenVersion: string;
  /** The version that the write replaced. */
  storedVersion: string;
  /** Each value that went back: from `stored` to `seen`. A side that is absent was not set. */
  undid: { field: string; stored?: unknown; seen?: unknown }[];
  /** The view lacked the whole of the finding's field. */
  unseen?: true;
  shape: string;
  /** Absent if there is no baseline. */
  inBaseline?: boolean;
  remedy: string;
}
