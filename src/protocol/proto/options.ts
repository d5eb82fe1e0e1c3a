import { refuse } from "../place.js";
import { spelling } from "./literals.js";
import type { Constant, Options, ProtoFile } from "./syntax.js";
import type { Tokens } from "./tokens.js";

/** The options that bear on the wire, with the values they take. All others are read and dropped. */
const CHOICES = new Map([
  ["packed", ["true", "false"]],
  ["allow_alias", ["true", "false"]],
  ["message_set_wire_format", ["false"]],
  ["features.field_presence", ["EXPLICIT", "IMPLICIT", "LEGACY_REQUIRED"]],
  ["features.repeated_field_encoding", ["PACKED", "EXPANDED"]],
  ["features.message_encoding", ["LENGTH_PREFIXED", "DELIMITED"]],
  ["features.enum_type", ["OPEN", "CLOSED"]],
]);

const FEATURE_DEFAULTS = {
  field_presence: { proto2: "EXPLICIT", proto3: "IMPLICIT", editions: "EXPLICIT" },
  repeated_field_encoding: { proto2: "EXPANDED", proto3: "PACKED", editions: "PACKED" },
  message_encoding: { proto2: "LENGTH_PREFIXED", proto3: "LENGTH_PREFIXED", editions: "LENGTH_PREFIXED" },
  enum_type: { proto2: "CLOSED", proto3: "OPEN", editions: "OPEN" },
};

export function newOptions(outer?: Options): Options {
  return { own: new Map(), outer };
}

export function option(options: Options, name: string): string | undefined {
  const value = options.own.get(name);
  return value && spelling(value);
}

export function feature(
  declaration: { file: ProtoFile; options: Options },
  name: keyof typeof FEATURE_DEFAULTS,
): string {
  for (let options: Options | undefined = declaration.options; options; options = options.outer) {
    const value = option(options, `features.${name}`);
    if (value) return value;
  }
  return FEATURE_DEFAULTS[name][declaration.file.syntax];
}

export function parseConstant(input: Tokens, description: string): Constant {
  const place = input.place();
  const negative = input.accept("-");
  if (!negative) input.accept("+");
  if (input.peek().kind === "symbol" || input.peek().kind === "end") input.expected(description);
  const tokens: Constant["tokens"] = [input.next()];
  while (tokens[0].kind === "string" && input.peek().kind === "string") tokens.push(input.next());
  return { negative, tokens, place };
}

function parseName(input: Tokens): string {
  const parts: string[] = [];
  do {
    if (input.accept("(")) {
      parts.push(`(${input.dottedName("an option's name")})`);
      input.expect(")");
    } else parts.push(input.word("an option's name"));
  } while (input.accept("."));
  return parts.join(".");
}

function parseValue(input: Tokens, file: ProtoFile, options: Options, name: string): void {
  const value = parseConstant(input, `a value for ${name}`);
  const choices = CHOICES.get(name);
  if (!choices && name !== "default") return;
  if (name.startsWith("features.") && file.syntax !== "editions") {
    refuse(value.place, `${name} needs an edition; start the file with edition = "2023";`);
  }
  if (choices && !choices.includes(spelling(value))) {
    refuse(value.place, `${name} cannot be ${spelling(value)}; use ${choices.join(" or ")}`);
  }
  if (options.own.has(name)) refuse(value.place, `${name} is set twice; keep one`);
  options.own.set(name, value);
}

/** `features = { field_presence: IMPLICIT }`, which says the same as `features.field_presence = IMPLICIT`. */
function parseFeatureBlock(input: Tokens, file: ProtoFile, options: Options): void {
  input.block(() => {
    if (input.peek().text === "{") return input.skipBlock();
    const name = `features.${input.next().text}`;
    if (CHOICES.has(name) && input.accept(":")) parseValue(input, file, options, name);
  });
}

/** `name = value` */
export function parseOption(input: Tokens, file: ProtoFile, options: Options): void {
  const name = parseName(input);
  input.expect("=");
  if (name === "features") parseFeatureBlock(input, file, options);
  else if (input.peek().text === "{" && name !== "default" && !CHOICES.has(name)) input.skipBlock();
  else parseValue(input, file, options, name);
}

/** `[name = value, ...]`, if it is there. */
export function parseOptionList(input: Tokens, file: ProtoFile, outer?: Options): Options {
  const options = newOptions(outer);
  if (!input.accept("[")) return options;
  do parseOption(input, file, options);
  while (input.accept(","));
  input.expect("]");
  return options;
}
