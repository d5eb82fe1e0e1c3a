// What both ends of prediction agree on. docs/wire-format.md describes every byte.

/** The first number of a push with `CONTROL_ID`. */
export const enum ControlMessage {
  Start = 1,
  Stop = 2,
  Baseline = 3,
  Launched = 4,
  Ground = 5,
}

/**
 * What an Input frame can start with, in this order. A packet on the stream that names no input follows the stream's
 * last one, and has as many inputs. All of these are below the head of any change.
 */
export const enum Prefix {
  Report = 0,
  /** The client has read the keyframe that was on its way. */
  Keyframe = 1,
  /** It names its control and its last input, and repeats all that the server has not acknowledged. */
  Datagram = 2,
  /** It names its control and its last input. */
  Stream = 3,
  /** It follows the stream's last packet, and says how many inputs it has. */
  Count = 4,
}

/** The first number of each entry of a Ground message. */
export const enum GroundEntry {
  Surface = 1,
  Polygon = 2,
  Remove = 3,
}

/** The head of a change is its mask times `MASK_UNIT`, plus `RUN` if every later input has the same mask, plus its gap. */
export const MASK_UNIT = 8;
export const RUN = 4;
/** With this gap in the head, the rest of the gap follows. */
export const LONG_GAP = 3;

/** A client has at most this many seconds of inputs that the server has not stepped. */
export const WINDOW_SECONDS = 2;
export const LARGEST_INPUT_BYTES = 512;
/** A snapshot gives the due input in these fractions, since a tick need not last a whole number of inputs. */
export const DUE_STEPS = 16;
