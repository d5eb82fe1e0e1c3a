// What the readers of all the formats give, before it is checked against a message.

/** A value is wrong. Whoever catches this knows the file and the row. */
export class Mistake extends Error {
  constructor(
    text: string,
    /** The way from the row to the value, such as `.drops[2].count`. */
    public path = "",
  ) {
    super(text);
  }
}

/** A spreadsheet keeps and shows this many digits of a number. */
export const SPREADSHEET_DIGITS = 15;

/** A number that its file has as a number. It stays text, so that a 64-bit integer loses nothing. */
export class Numeral {
  constructor(
    readonly text: string,
    private readonly isFromSpreadsheet = false,
  ) {}

  /** For an integer or a string, where a rounded value is a wrong one. */
  expectAllDigits(): void {
    if (this.isFromSpreadsheet && Math.abs(Number(this.text)) >= 10 ** SPREADSHEET_DIGITS)
      throw new Mistake(
        "a spreadsheet keeps only 15 digits of a number. Format the cell as text, and type it again",
      );
  }
}

export type Written = null | boolean | string | Numeral | Date | Written[] | Map<string, Written>;

export interface WrittenRow {
  /** As an error names it, such as `row 7`. */
  place: () => string;
  /** Throws a `Mistake` for what no message could take. */
  read: () => Written;
  /** The name under which a JSON object or a Lua table has the row. */
  key?: string;
  /** The key that the row has if it names none. */
  defaultKey?: string;
}

export interface WrittenTable {
  /** The file, as an error names it, if there is more to say than its path. */
  where?: string;
  rows: WrittenRow[];
  /** Where the value at a `Mistake`'s path is in a row, such as `column C (price)`. */
  placeOf?: (path: string) => string | undefined;
  mark?: "." | ",";
  /** No number in the file shows the decimal mark. */
  isMarkAssumed?: boolean;
}
