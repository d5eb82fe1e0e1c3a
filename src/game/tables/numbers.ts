import { type Field, Kind } from "../../core/codec/protocol.js";
import { quoteText } from "../../core/js/quote.js";
import { Mistake, Numeral } from "./written.js";

export type DecimalMark = "." | ",";

/** One and a fraction in some countries, and over a thousand in others. */
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}([.,])\d{3}%?$/;
const PLAIN = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^([+-]?[1-9]\d{0,2}([.,'’ ])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?$/;

/** The decimal mark that a number's text shows beyond doubt. */
export function markOf(text: string): DecimalMark | undefined {
  return AMBIGUOUS.test(text)
    ? undefined
    : (/^[+-]?\d*([.,])\d+%?$/.exec(text)?.[1] as DecimalMark | undefined);
}

/** Returns the number as JSON would have it. */
function plainText(written: string, mark: DecimalMark | undefined): string {
  const text = written.normalize("NFKC").trim().replace("−", "-");
  const doubtful = AMBIGUOUS.exec(text)?.[1];
  if (doubtful !== undefined && mark === undefined) {
    const choices = `${text.replace(doubtful, "")} or ${text.replace(/(?=%?$)/, "0")}`;
    throw new Mistake(
      `${quoteText(written)} could have a thousands separator or a decimal mark. Write ${choices}`,
    );
  }
  const [, digits, percent] = /^(.*?) ?(%?)$/s.exec(text)!;
  const grouped = doubtful !== undefined && doubtful === mark ? null : GROUPED.exec(digits);
  const joined = grouped === null ? digits : grouped[1].replaceAll(grouped[2], "") + (grouped[3] ?? "");
  if (!PLAIN.test(joined) || (percent !== "" && /e/i.test(joined)))
    throw new Mistake(`expected a number, got ${quoteText(written)}`);
  return joined.replace(",", ".") + (percent === "" ? "" : "e-2");
}

export function isFraction({ kind }: Field): boolean {
  return kind === Kind.Float || kind === Kind.Double;
}

export function readNumber(
  field: Field,
  written: string | Numeral,
  mark: DecimalMark | undefined,
): number | bigint {
  const text = written instanceof Numeral ? written.text : plainText(written, mark);
  const number = Number(text);
  if (isFraction(field)) {
    if (Number.isFinite(field.kind === Kind.Float ? Math.fround(number) : number)) return number;
    throw new Mistake(`${text} is too large for a ${field.typeName}`);
  }
  if (written instanceof Numeral) written.expectAllDigits();
  else if (/\.\d+e\+/i.test(text))
    throw new Mistake(
      `${text} has lost digits, as a spreadsheet shows a long number. Format the cell as text`,
    );
  const digits = /^\+?(-?\d+)(\.0*)?$/.exec(text)?.[1];
  if (digits === undefined && !Number.isSafeInteger(number))
    throw new Mistake(`expected a whole number (${field.typeName}), got ${number}`);
  const integer = BigInt(digits ?? number);
  const isLong = field.typeName.endsWith("64");
  const bits = isLong ? 64 : 32;
  if ((field.unsigned ? BigInt.asUintN(bits, integer) : BigInt.asIntN(bits, integer)) !== integer)
    throw new Mistake(`${integer} does not fit the type ${field.typeName}`);
  return isLong ? integer : Number(integer);
}
