/** The library's own error codes. docs/messaging.md says for each whether the handler may have run. */
export const NetError = {
  E_TIMEOUT: -1001,
  E_CANCELLED: -1002,
  E_NO_HANDLER: -1003,
  E_BAD_MESSAGE: -1004,
  E_HANDLER_ERROR: -1005,
  E_TOO_LARGE: -1006,
  E_DISCONNECTED: -1007,
  E_QUEUE_FULL: -1008,
  E_BAD_REPLY: -1009,
  E_REFUSED: -1010,
} as const;

/** Games keep out of the whole range, so that a later library code can never collide with theirs. */
export const RESERVED_CODES = { highest: -1001, lowest: -1099 } as const;

export const SUCCESS = 0;
