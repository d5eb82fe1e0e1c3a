// Finds the header and the rows among the cells of a spreadsheet or a CSV file.

import { type Field, Kind, type MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { type DecimalMark, markOf } from "./numbers.js";
import { findField, noSuchField } from "./values.js";
import { Mistake, type Written, type WrittenRow, type WrittenTable } from "./written.js";

/** An empty cell is null. */
export type Grid = Written[][];

/** The header is among this many rows at the top. */
export const MOST_ROWS_ABOVE_DATA = 50;

/** Stands in a cell whose formula has no stored value. */
export const NOT_CALCULATED = "#NOT-CALCULATED!";
const FORMULA_ERROR = /^(#(N\/A|NAME\?|(DIV\/0|NULL|NUM|REF|VALUE|SPILL|CALC|ERROR)!)|Err:\d{3})$/;
const COMMENT = /^(#|\/\/)/;

interface Column {
  index: number;
  /** The field, after those of the messages that lead to it. */
  fields: Field[];
  path: string;
}

function columnName(index: number): string {
  const letter = String.fromCharCode(65 + (index % 26));
  return index < 26 ? letter : columnName(Math.floor(index / 26) - 1) + letter;
}

/** Reads a heading such as `reward.gold`. Returns the problem if it names no field, and then suggests none that is `taken`. */
function fieldsNamed(type: MessageType, heading: string, taken?: Field[]): Field[] | string {
  const fields: Field[] = [];
  for (const name of heading.split(".")) {
    const owner = fields.length === 0 ? type : fields.at(-1)!.item ? undefined : fields.at(-1)!.message;
    if (owner === undefined) return `${fields.at(-1)!.name} is not one message, so it has no field "${name}"`;
    const field = findField(owner, name);
    if (field === undefined) return noSuchField(owner, name, taken);
    fields.push(field);
  }
  return fields;
}

/** The row that names the most fields. Of several in a run it is the last, under the designers' own titles. */
export function findHeader(grid: Grid, type: MessageType): { index: number; count: number } {
  const best = { index: -1, count: 0 };
  grid.slice(0, MOST_ROWS_ABOVE_DATA).forEach((cells, index) => {
    const named = cells.filter((cell) => typeof cell === "string" && Array.isArray(fieldsNamed(type, cell)));
    const count = new Set(named).size;
    if (count > best.count || (count > 1 && count === best.count && index === best.index + 1))
      Object.assign(best, { index, count });
  });
  return best;
}

function hasEveryField(type: MessageType, columns: Column[], prefix: string): boolean {
  return type.fields.every(({ name, message }) => {
    const path = `${prefix}.${name}`;
    if (columns.some((column) => column.path === path)) return true;
    const isSpread = columns.some((column) => column.path.startsWith(`${path}.`));
    return isSpread && hasEveryField(message!, columns, path);
  });
}

/** Returns the columns of fields, and the indexes of those that hold notes. */
function readHeader(cells: Written[], type: MessageType, place: string): [Column[], Set<number>] {
  const columns: Column[] = [];
  const notes = new Set<number>();
  const problems: string[] = [];
  const unknown: string[] = [];
  const taken = cells
    .map((cell) => (typeof cell === "string" ? fieldsNamed(type, cell) : ""))
    .flatMap((fields) => (typeof fields === "string" || fields.length > 1 || fields[0].item ? [] : fields));
  cells.forEach((cell, index) => {
    if (cell === null) return;
    if (typeof cell === "string" && COMMENT.test(cell)) return void notes.add(index);
    const at = `${place}, column ${columnName(index)}`;
    const fields =
      typeof cell === "string" ? fieldsNamed(type, cell, taken) : "a heading must be a field's name";
    if (typeof fields === "string") {
      unknown.push(`${at}: ${fields} (start the heading with # if the column holds notes)`);
      return void notes.add(index);
    }
    const path = fields.map(({ name }) => `.${name}`).join("");
    const isList = fields.at(-1)!.item !== undefined && fields.at(-1)!.key === undefined;
    const other = columns.find((each) =>
      each.path === path
        ? !isList
        : `${each.path}.`.startsWith(`${path}.`) || path.startsWith(`${each.path}.`),
    );
    if (other !== undefined) problems.push(`${at}: column ${columnName(other.index)} has this field already`);
    columns.push({ index, fields, path });
  });
  // A heading can be a misspelt name only while some field has no column.
  if (!hasEveryField(type, columns, "")) problems.push(...unknown);
  if (problems.length > 0) throw new InputError(problems.join("\n"));
  return [columns, notes];
}

/** In a column of text, `#ff0000` is a value. There a comment has a cell for its mark, or is alone in its row. */
function isComment(cells: Written[], columns: Column[]): boolean {
  const start = cells.findIndex((cell) => cell !== null);
  const [first, ...rest] = cells.slice(start);
  if (typeof first !== "string" || !COMMENT.test(first) || FORMULA_ERROR.test(first)) return false;
  if (first === NOT_CALCULATED) return false;
  const field = columns.find(({ index }) => index === start)?.fields.at(-1);
  const kind = (field?.item ?? field)?.kind;
  if (kind !== Kind.String && kind !== Kind.Bytes) return true;
  return /^(#+|\/\/)$/.test(first) || (/^(#+|\/\/)\s/.test(first) && rest.every((cell) => cell === null));
}

function readRow(cells: Written[], columns: Column[], isNamed: (index: number) => boolean): Written {
  const stray = cells.findIndex((cell, index) => cell !== null && !isNamed(index));
  if (stray >= 0) {
    const advice = "Give it one, which starts with # if it holds notes";
    throw new Mistake(`column ${columnName(stray)} has a value and no heading. ${advice}`);
  }
  const row = new Map<string, Written>();
  for (const { index, fields, path } of columns) {
    const cell = cells[index] ?? null;
    if (cell === null) continue;
    if (cell === NOT_CALCULATED)
      throw new Mistake(
        "this formula has no stored value. Open the file in a spreadsheet, and save it",
        path,
      );
    if (typeof cell === "string" && FORMULA_ERROR.test(cell))
      throw new Mistake(`this formula gives the error ${cell}`, path);
    let owner = row;
    for (const { name } of fields.slice(0, -1)) {
      if (!owner.has(name)) owner.set(name, new Map());
      owner = owner.get(name) as typeof row;
    }
    const { name } = fields.at(-1)!;
    const isSpread = columns.some((other) => other.path === path && other.index !== index);
    owner.set(name, isSpread ? [...((owner.get(name) as Written[] | undefined) ?? []), cell] : cell);
  }
  return row;
}

/** The mark that the file's other numbers show. It is `usual` if they show none, and unknown if they show both. */
function decimalMark(
  rows: Grid,
  columns: Column[],
  usual: DecimalMark | undefined,
): Pick<WrittenTable, "mark" | "isMarkAssumed"> {
  const marks = new Set<DecimalMark | undefined>();
  for (const { index, fields } of columns) {
    if (fields.at(-1)!.kind > Kind.Double) continue;
    for (const cells of rows) if (typeof cells[index] === "string") marks.add(markOf(cells[index]));
  }
  marks.delete(undefined);
  if (marks.size === 0) return { mark: usual, isMarkAssumed: true };
  return { mark: marks.size > 1 ? undefined : [...marks][0] };
}

/** `where` names the file in errors. */
export function readGrid(
  grid: Grid,
  type: MessageType,
  where: string,
  usualMark?: DecimalMark,
): WrittenTable {
  const header = findHeader(grid, type).index;
  if (header < 0) {
    const names = type.fields.map(({ name }) => name).join(", ");
    throw new InputError(
      `${where} has no header: a row that names fields of ${type.name}, which are ${names}.`,
    );
  }
  const headings = grid[header];
  const [columns, notes] = readHeader(headings, type, `${where}, row ${header + 1}`);
  const named = new Set([...notes, ...columns.map(({ index }) => index)]);
  const rows: WrittenRow[] = [];
  const data: Grid = [];
  for (let at = header + 1; at < grid.length; at++) {
    const cells = grid[at];
    const isEmpty = cells.every((cell, index) => cell === null || notes.has(index));
    const isHeaderAgain =
      columns.length > 1 && columns.every(({ index }) => cells[index] === headings[index]);
    if (isEmpty || isHeaderAgain || isComment(cells, columns)) continue;
    data.push(cells);
    rows.push({
      place: () => `row ${at + 1}`,
      read: () => readRow(cells, columns, (index) => named.has(index)),
    });
  }
  return {
    where,
    rows,
    ...decimalMark(data, columns, usualMark),
    placeOf(path) {
      const own = columns.filter((column) => `${path}.`.replaceAll("[", ".").startsWith(`${column.path}.`));
      const names = own.map(({ index }) => columnName(index)).join(" or ");
      return own.length === 0 ? undefined : `column ${names} (${path.slice(1)})`;
    },
  };
}

/** Spaces around a cell's text are invisible in a spreadsheet, so they mean nothing. */
export function textCell(text: string): string | null {
  return text.trim().replaceAll("\r\n", "\n") || null;
}
