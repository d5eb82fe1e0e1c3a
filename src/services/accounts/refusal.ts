/** A sign-in that is not allowed. The player reads the message. Thrown in a transaction, it undoes the transaction. */
export class Refused extends Error {
  override name = "Refused";
}
