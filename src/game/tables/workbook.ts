import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import readWorkbook from "read-excel-file/node";
import type { MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { findHeader, type Grid, NOT_CALCULATED, readGrid, textCell } from "./grid.js";
import { fold } from "./values.js";
import { Numeral, SPREADSHEET_DIGITS, type Written, type WrittenTable } from "./written.js";

const MOST_UNPACKED_BYTES = 400 * 1024 * 1024;

interface Sheet {
  name: string;
  grid: Grid;
}

/** The reader gives an empty cell for a formula that has failed or has no stored value. As text, they get an error. */
function withFailuresAsText(xml: string): string {
  return xml
    .replace(/(<(?:\w+:)?c [^>]*\bt=")e"/g, '$1str"')
    .replace(
      /<c (?![^>]*\bt="str")[^>]*?\b(r="\w+")[^>]*><f\b[^>]*(?:\/>|>[^<]*<\/f>)(?:<v ?\/>|<v><\/v>)?<\/c>/g,
      `<c $1 t="str"><v>${NOT_CALCULATED}</v></c>`,
    );
}

/** The text of each sheet, in the workbook's order. */
function sheetTexts(parts: Record<string, Uint8Array | undefined>): string[] {
  const textOf = (path: string): string => strFromU8(parts[path] ?? new Uint8Array());
  const links = textOf("xl/_rels/workbook.xml.rels").match(/<Relationship [^>]*>/g) ?? [];
  return [...textOf("xl/workbook.xml").matchAll(/<(?:\w+:)?sheet [^>]*:id="([^"]*)"/g)].map(([, id]) => {
    const link = links.find((each) => each.includes(` Id="${id}"`)) ?? "";
    return textOf(`xl/${/Target="(?:\/xl\/)?([^"]*)"/.exec(link)?.[1]}`);
  });
}

/** Cells that are merged down a column show one value for all their rows, and the file has it only in the first. */
function fillMergedCells(grid: Grid, xml: string): void {
  for (const [, letters, first, last] of xml.matchAll(/mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"/g)) {
    const column = letters.split("").reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1;
    const value = grid.at(Number(first) - 1)?.at(column) ?? null;
    if (value !== null) for (const cells of grid.slice(Number(first), Number(last))) cells[column] = value;
  }
}

async function readSheets(bytes: Uint8Array): Promise<Sheet[]> {
  let size = 0;
  const parts = unzipSync(bytes, {
    filter({ name, originalSize }) {
      const isNeeded = /\.(xml|rels)$/.test(name);
      if (isNeeded && (size += originalSize) > MOST_UNPACKED_BYTES)
        throw new Error("it unpacks to over 400 MiB");
      return isNeeded;
    },
  });
  for (const path of Object.keys(parts).filter((name) => /^xl\/worksheets\/[^/]*\.xml$/.test(name)))
    parts[path] = strToU8(withFailuresAsText(strFromU8(parts[path])));
  const sheets = await readWorkbook(Buffer.from(zipSync(parts, { level: 0 })), {
    // A formula's stored value has digits that the spreadsheet does not show, as in 0.30000000000000004.
    parseNumber: (text) => new Numeral(String(Number(Number(text).toPrecision(SPREADSHEET_DIGITS))), true),
  });
  const texts = sheetTexts(parts);
  return sheets.map(({ sheet, data }, index) => {
    const grid = (data as Written[][]).map((cells) =>
      cells.map((cell) => (typeof cell === "string" ? textCell(cell) : cell)),
    );
    fillMergedCells(grid, texts[index] ?? "");
    return { name: sheet, grid };
  });
}

/** Several tables may come from one workbook. */
const workbooks = new WeakMap<Uint8Array, Promise<Sheet[]>>();

export async function readXlsx(
  bytes: Uint8Array,
  { name, file, sheet }: { name: string; file: string; sheet?: string | undefined },
  type: MessageType,
): Promise<WrittenTable> {
  if (!workbooks.has(bytes)) workbooks.set(bytes, readSheets(bytes));
  const sheets = await workbooks.get(bytes)!.catch((error: Error) => {
    throw new InputError(`${file} cannot be read: ${error.message}. Save it as .xlsx, without a password.`);
  });
  let found = sheets.filter((each) => fold(each.name) === fold(sheet ?? name));
  if (found.length === 0 && sheet === undefined)
    found = sheets.length === 1 ? sheets : sheets.filter(({ grid }) => findHeader(grid, type).count > 0);
  if (found.length !== 1) {
    const names = sheets.map((each) => JSON.stringify(each.name)).join(", ");
    throw new InputError(`${file} has the sheets ${names}. Set "tables.${name}.sheet" to one of them.`);
  }
  return readGrid(found[0].grid, type, `${file}, sheet ${JSON.stringify(found[0].name)}`, ".");
}
