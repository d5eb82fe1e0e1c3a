import { CsvError, parse } from "csv-parse/sync";
import type { MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { findHeader, type Grid, MOST_ROWS_ABOVE_DATA, readGrid, textCell } from "./grid.js";
import type { WrittenTable } from "./written.js";

const DELIMITERS = [",", ";", "\t", "|"];

function cellsOf(text: string, delimiter: string, isSample = false): Grid {
  const records = parse(text, {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    // A quoted cell may follow a space. With tabs, trimming would take the delimiters for spaces.
    ltrim: delimiter !== "\t",
    skip_records_with_error: isSample,
    to: isSample ? MOST_ROWS_ABOVE_DATA : -1,
  });
  return records.map((cells) => cells.map(textCell));
}

export function readCsv(text: string, file: string, type: MessageType): WrittenTable {
  const counts = DELIMITERS.map((each) => findHeader(cellsOf(text, each, true), type).count);
  const delimiter = DELIMITERS[counts.indexOf(Math.max(...counts))];
  try {
    // A spreadsheet separates cells with commas only where the decimal mark is a point.
    return readGrid(cellsOf(text, delimiter), type, file, delimiter === "," ? "." : undefined);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const problem = error.code === "CSV_QUOTE_NOT_CLOSED" ? "a quote is never closed" : error.message;
    throw new InputError(`${file}, row ${Number(error.records) + 1}: ${problem}`);
  }
}
