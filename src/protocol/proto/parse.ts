import { type Place, refuse } from "../place.js";
import { integerOf, spelling, textOf } from "./literals.js";
import { newOptions, parseConstant, parseOption, parseOptionList } from "./options.js";
import { INT32, MAX_FIELD_NUMBER, qualify } from "./syntax.js";
import type { Enum, Field, Message, Options, ProtoFile, Range, Reserved } from "./syntax.js";
import { Tokens } from "./tokens.js";

/** What a statement is written inside: the file, a message or a oneof. */
interface Scope {
  name: string;
  options: Options;
}

const LABELS = ["optional", "required", "repeated"] as const;

export function parseProto(path: string, bytes: Uint8Array): ProtoFile {
  return new Parser(path, new Tokens(path, new TextDecoder().decode(bytes))).parseFile();
}

class Parser {
  private readonly file: ProtoFile;

  constructor(
    path: string,
    private readonly input: Tokens,
  ) {
    this.file = {
      path,
      wellKnown: false,
      syntax: this.parseSyntax(),
      package: "",
      imports: [],
      messages: [],
      enums: [],
      extensions: [],
    };
  }

  parseFile(): ProtoFile {
    const { input } = this;
    const scope: Scope = { name: "", options: newOptions() };
    while (input.peek().kind !== "end") {
      const place = input.place();
      if (input.accept(";") || this.acceptDeclaration(scope)) continue;
      if (input.accept("package")) this.parsePackage(place);
      else if (input.accept("import")) this.parseImport(place);
      else if (input.accept("service")) {
        input.word("the service's name");
        input.skipBlock();
      } else if (input.accept("syntax") || input.accept("edition")) {
        refuse(place, "the syntax or edition must be the file's first statement; move it to the top");
      } else input.expected("message, enum, import, package, option, extend or service");
    }
    return this.file;
  }

  private parseSyntax(): ProtoFile["syntax"] {
    const { input } = this;
    const { text: keyword } = input.peek();
    if (!input.accept("syntax") && !input.accept("edition")) return "proto2";
    input.expect("=");
    const value = parseConstant(input, "a string");
    input.expect(";");
    const text = textOf(value);
    if (keyword === "syntax" && (text === "proto2" || text === "proto3")) return text;
    if (keyword === "edition" && (text === "2023" || text === "2024")) return "editions";
    const known = keyword === "syntax" ? '"proto2" or "proto3"' : '"2023" or "2024"';
    refuse(value.place, `unknown ${keyword} "${text}"; use ${known}`);
  }

  private parsePackage(place: Place): void {
    if (this.file.package) refuse(place, "a file has one package; remove this second one");
    if (this.input.peek().kind !== "word") this.input.expected("the package's name");
    this.file.package = this.input.dottedName("the package's name");
    this.input.expect(";");
  }

  private parseImport(place: Place): void {
    const modifier = ["public", "weak", "option"].find((word) => this.input.accept(word));
    const path = textOf(parseConstant(this.input, "a file's name in quotes"));
    this.input.expect(";");
    // `import option` brings in custom options and no types.
    if (modifier !== "option") this.file.imports.push({ path, public: modifier === "public", place });
  }

  /** The statements that files and messages have in common. */
  private acceptDeclaration(scope: Scope): boolean {
    const { input } = this;
    // Visibility does not change the wire. The same words can also start a field whose type is `local`.
    const hasVisibility = ["message", "enum"].includes(input.peek(1).text) && input.peek(2).kind === "word";
    if (hasVisibility && !input.accept("export")) input.accept("local");
    const place = input.place();
    if (input.accept("message")) this.parseMessage(scope, input.word("the message's name"), place);
    else if (input.accept("enum")) this.parseEnum(scope, place);
    else if (input.accept("extend")) this.parseExtend(scope);
    else return this.acceptOption(scope.options);
    return true;
  }

  private acceptOption(options: Options): boolean {
    if (!this.input.accept("option")) return false;
    parseOption(this.input, this.file, options);
    this.input.expect(";");
    return true;
  }

  private declaration(scope: Scope, name: string, place: Place) {
    const reserved: Reserved = { numbers: [], names: new Set() };
    const options = newOptions(scope.options);
    return { name: qualify(scope.name, name), file: this.file, place, options, reserved };
  }

  private parseMessage(scope: Scope, name: string, place: Place): void {
    const { input } = this;
    const message: Message = {
      kind: "message",
      ...this.declaration(scope, name, place),
      fields: [],
      oneofs: [],
      extensionRanges: [],
    };
    this.file.messages.push(message);
    input.block(() => {
      if (this.acceptDeclaration(message)) return;
      if (input.accept("oneof")) this.parseOneof(message);
      else if (input.accept("reserved")) this.parseReserved(message.reserved, MAX_FIELD_NUMBER);
      else if (input.accept("extensions")) {
        do message.extensionRanges.push(this.parseRange(MAX_FIELD_NUMBER));
        while (input.accept(","));
        parseOptionList(input, this.file);
        input.expect(";");
      } else message.fields.push(this.parseField(message));
    });
  }

  private parseOneof(message: Message): void {
    const place = this.input.place();
    const name = this.input.word("the oneof's name");
    const scope: Scope = { name: message.name, options: newOptions(message.options) };
    message.oneofs.push({ name, place });
    this.input.block(() => {
      if (!this.acceptOption(scope.options)) message.fields.push({ ...this.parseField(scope), oneof: name });
    });
  }

  private parseExtend(scope: Scope): void {
    const extendee = this.input.dottedName("the name of the message to extend");
    this.input.block(() => this.file.extensions.push({ extendee, field: this.parseField(scope) }));
  }

  private parseField(scope: Scope): Field {
    const { input, file } = this;
    const place = input.place();
    const label = LABELS.find((word) => input.accept(word));
    const { type, key } = this.parseFieldType();
    const name = input.word("the field's name");
    input.expect("=");
    const number = this.parseInteger("the field's number");
    const options = parseOptionList(input, file, scope.options);
    const field: Field = { name, number, label, type, key, options, scope: scope.name, file, place };
    if (type !== "group" || key) {
      input.expect(";");
      return field;
    }
    this.parseMessage(scope, name, place);
    return { ...field, name: name.toLowerCase(), type: name, group: true };
  }

  private parseFieldType(): { type: string; key?: string } {
    const { input } = this;
    const type = input.dottedName("a field's type");
    if (type !== "map" || !input.accept("<")) return { type };
    const key = input.dottedName("the type of the map's keys");
    input.expect(",");
    const value = input.dottedName("the type of the map's values");
    input.expect(">");
    return { type: value, key };
  }

  private parseEnum(scope: Scope, place: Place): void {
    const { input } = this;
    const declaration = this.declaration(scope, input.word("the enum's name"), place);
    const values: Enum["values"] = [];
    this.file.enums.push({ kind: "enum", ...declaration, values });
    input.block(() => {
      if (this.acceptOption(declaration.options)) return;
      if (input.accept("reserved")) return this.parseReserved(declaration.reserved, INT32.to);
      const valuePlace = input.place();
      const name = input.word("a value's name");
      input.expect("=");
      values.push({ name, number: this.parseInteger("the value's number"), place: valuePlace });
      parseOptionList(input, this.file);
      input.expect(";");
    });
  }

  private parseReserved(reserved: Reserved, max: number): void {
    const { input } = this;
    do {
      const { kind } = input.peek();
      if (kind === "string") reserved.names.add(textOf(parseConstant(input, "a name")));
      else if (kind === "word") reserved.names.add(input.next().text);
      else reserved.numbers.push(this.parseRange(max));
    } while (input.accept(","));
    input.expect(";");
  }

  private parseRange(max: number): Range {
    const place = this.input.place();
    const from = this.parseInteger("a number");
    if (!this.input.accept("to")) return { from, to: from };
    const to = this.input.accept("max") ? max : this.parseInteger("a number or max");
    if (to < from) refuse(place, `the range ${from} to ${to} is backwards; put the lower number first`);
    return { from, to };
  }

  private parseInteger(description: string): number {
    const value = parseConstant(this.input, description);
    return Number(
      integerOf(value) ?? refuse(value.place, `${description} must be an integer, not ${spelling(value)}`),
    );
  }
}
