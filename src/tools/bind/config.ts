import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { describeAtPath, parseJsonFile } from "../../game/json-file.js";
import { isLuaName } from "../../api/host/lua-names.js";
import { BindError } from "./bind-error.js";

const identifier = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, { error: "use letters, digits and _, and no digit first", abort: true });
const line = z.string().regex(/^[^\r\n]+$/, "expected one line of text");
const patterns = z.array(line);

const contained = z.union([
  identifier.transform((first) => ({ first, next: undefined, item: undefined })),
  z.strictObject({ first: identifier, next: identifier, item: identifier.optional() }),
]);

const schema = z.strictObject({
  module: identifier.refine(isLuaName, "use a name that is no keyword of Lua"),
  headers: z.array(z.string().regex(/^[^"<>\r\n]+$/, "give the name without quotes or <>")).min(1),
  flags: z.array(z.string()).default([]),
  compileCommands: z.union([line, z.strictObject({ path: line, file: line })]).optional(),
  out: line.default("generated"),
  classes: patterns.optional(),
  functions: patterns.optional(),
  enums: patterns.optional(),
  constants: patterns.optional(),
  templates: z.record(identifier, line).default({}),
  instances: z.array(line.regex(/<.*>$/, 'give template arguments, as in "Node::as<int>"')).default([]),
  exclude: patterns.default([]),
  overridable: patterns.optional(),
  takes: patterns.default([]),
  gives: patterns.default([]),
  keeps: patterns.default([]),
  replaces: patterns.default([]),
  borrows: patterns.default([]),
  releases: patterns.default([]),
  independent: patterns.default([]),
  destroys: patterns.default([]),
  clears: patterns.default([]),
  temporary: patterns.default([]),
  nullable: patterns.default([]),
  contains: z.record(line, z.array(contained)).default({}),
  arrays: z.record(line, z.union([z.int().min(1), identifier, z.literal(false)])).default({}),
});

export type Contained = z.output<typeof contained>;

export interface Config extends z.output<typeof schema> {
  /** The config's path, as the user gave it. */
  file: string;
  folder: string;
}

function describeIssue(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys" && issue.path.length === 0) {
    return `there is no setting "${issue.keys[0]}"; choose from ${Object.keys(schema.shape).join(", ")}`;
  }
  return describeAtPath(issue);
}

export function readJson<Schema extends z.ZodType>(file: string, expected: Schema): z.output<Schema> {
  const text = new TextDecoder().decode(readFileSync(file));
  const input = parseJsonFile(text, (lineNumber, problem) => {
    throw new BindError(`${file}:${lineNumber}: ${problem}`);
  });
  const result = expected.safeParse(input);
  if (result.success) return result.data;
  throw new BindError(result.error.issues.map((issue) => `${file}: ${describeIssue(issue)}`).join("\n"));
}

export function readConfig(file: string): Config {
  return { ...readJson(file, schema), file, folder: dirname(resolve(file)) };
}
