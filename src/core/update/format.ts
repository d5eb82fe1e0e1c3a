// The texts of docs/release-format.md. Installed packages read them for ever, so no line may change its meaning.

const FORMAT_VERSION = 1;

/** Relative to the release folder. */
export const POINTER_PATH = "pointer.txt";
/** Relative to a package. */
export const PACKAGE_PATH = "tidewire/package.txt";
export const MANIFEST_PATH = "tidewire/manifest.txt";
/** Every manifest lists these two: the `Schema` and the `ClientSettings`, as JSON. */
export const PROTOCOL_PATH = "tidewire/protocol.json";
export const CLIENT_SETTINGS_PATH = "tidewire/settings.json";

/** Bytes that the release folder holds at `objectPath(hash)`. */
export interface Content {
  /** SHA-256 of the bytes, in lower-case hex. */
  hash: string;
  size: number;
  /** The size of the download. It is gzip if this is less than `size`, and otherwise the bytes themselves. */
  packedSize: number;
}

/** Content that makes the bytes whose hash is `to` out of those whose hash is `from`. */
export interface Delta extends Content {
  from: string;
  to: string;
}

export interface ManifestFile extends Content {
  path: string;
}

export interface Manifest {
  files: ManifestFile[];
  deltas: Delta[];
}

export interface Release {
  /** Its number, which orders it among releases and packages. */
  order: number;
  leastHost: number;
  /** The release is for devices whose cohort, from 0 to 99, is less than this. */
  rollout: number;
  manifest: Content;
  /** What it needs of the package's library, beyond what the first released library had. */
  features?: string[];
}

export interface Pointer {
  game: string;
  /** Grows with each pointer that is signed. */
  sequence: number;
  /** In Unix milliseconds; 0 for never. */
  expires: number;
  /** Whatever has a lower order must update before it plays. */
  required: number;
  /** In the order in which the first released updater must try them. */
  releases: Release[];
  /** The deltas that make the releases' manifests. */
  deltas: Delta[];
}

/** Ed25519, in lower-case hex. */
export interface Signature {
  key: string;
  signature: string;
}

export interface SignedText {
  /** What the signatures cover. */
  body: string;
  signatures: Signature[];
}

export interface PackageInfo {
  /** Empty in a game that has no id. */
  game: string;
  order: number;
  hostVersion: number;
  /** The hash of the package's manifest. */
  manifest: string;
  keys: string[];
  /** What its library has beyond the first released one. */
  features?: string[];
  serverUrl?: string;
  /** Whether a native client may join another machine without TLS. */
  allowsCleartext?: boolean;
  updatesUrl?: string;
}

/** `problem` completes "The pointer ...". */
export type Parsed<Value> = { ok: true; value: Value } | { ok: false; problem: string };

export function objectPath(hash: string): string {
  return `objects/${hash.substring(0, 2)}/${hash}`;
}

/**
 * Higher than any host's version. An updater that knows no `needs` line reads this as a release's least host, and so
 * passes over the release as one for a newer app.
 */
const NO_HOST = 2147483648;

const HASH_DIGITS = 64;
const MOST_INTEGER_DIGITS = 15;

/** One line's fields, taken in turn. Any that are left over belong to a later version. */
class Fields {
  isValid = true;
  private at = 0;

  constructor(private readonly line: string) {}

  word(): string {
    const space = this.line.indexOf(" ", this.at);
    const end = space < 0 ? this.line.length : space;
    if (end <= this.at) return this.refuse();
    const word = this.line.substring(this.at, end);
    this.at = end + 1;
    return word;
  }

  integer(): number {
    const word = this.word();
    const value = word.length <= MOST_INTEGER_DIGITS ? Number(word) : -1;
    if (value >= 0 && value < Infinity && `${Math.floor(value)}` === word) return value;
    this.refuse();
    return 0;
  }

  /** Hosts use a hash as a file name, so it must not lead out of a folder. */
  hash(): string {
    const word = this.word();
    const isName = !word.includes("/") && !word.includes("\\") && !word.includes(".");
    return word.length === HASH_DIGITS && isName ? word : this.refuse();
  }

  /** The rest of the line, since a path may have spaces. */
  path(): string {
    const path = this.line.substring(this.at);
    const steps = `/${path}/`;
    return steps.includes("/.") || steps.includes("//") || steps.includes("\\") ? this.refuse() : path;
  }

  /** All the remaining fields. */
  words(): string[] {
    return this.line.substring(this.at).split(" ");
  }

  content(): Content {
    const hash = this.hash();
    const size = this.integer();
    return { hash, size, packedSize: this.integer() };
  }

  delta(): Delta {
    const from = this.hash();
    const to = this.hash();
    const { hash, size, packedSize } = this.content();
    return { from, to, hash, size, packedSize };
  }

  private refuse(): string {
    this.isValid = false;
    return "";
  }
}

/** Fills `value` through `readLine`, which passes over the keywords that it does not know. */
function readLines<Value>(
  kind: string,
  text: string,
  value: Value,
  readLine: (this: void, keyword: string, fields: Fields) => void,
): Parsed<Value> {
  const lines = text.split("\n");
  if (!text.startsWith(`tidewire-${kind} `)) return { ok: false, problem: `is not a tidewire ${kind}` };
  if (lines[0] !== `tidewire-${kind} ${FORMAT_VERSION}`)
    return { ok: false, problem: "has a format that this version of tidewire cannot read" };
  if (lines[lines.length - 1] !== "") return { ok: false, problem: "is cut short" };
  for (let index = 1; index < lines.length - 1; index++) {
    const fields = new Fields(lines[index]);
    readLine(fields.word(), fields);
    if (!fields.isValid) return { ok: false, problem: `is damaged in line ${index + 1}` };
  }
  return { ok: true, value };
}

function writeLines(kind: string, lines: string[]): string {
  return `tidewire-${kind} ${FORMAT_VERSION}\n${lines.map((line) => `${line}\n`).join("")}`;
}

function contentFields({ hash, size, packedSize }: Content): string {
  return `${hash} ${size} ${packedSize}`;
}

function deltaLine(delta: Delta): string {
  return `delta ${delta.from} ${delta.to} ${contentFields(delta)}`;
}

export function readManifest(text: string): Parsed<Manifest> {
  const manifest: Manifest = { files: [], deltas: [] };
  return readLines("manifest", text, manifest, (keyword, fields) => {
    if (keyword === "file") {
      const { hash, size, packedSize } = fields.content();
      manifest.files.push({ hash, size, packedSize, path: fields.path() });
    } else if (keyword === "delta") manifest.deltas.push(fields.delta());
  });
}

export function writeManifest({ files, deltas }: Manifest): string {
  const fileLines = files.map((file) => `file ${contentFields(file)} ${file.path}`);
  return writeLines("manifest", fileLines.concat(deltas.map((delta) => deltaLine(delta))));
}

/** Splits a pointer's file. Check a signature of `body` before giving that to `readPointer`. */
export function readSigned(text: string): SignedText {
  const end = text.indexOf("\nsignature ") + 1;
  const signatures: Signature[] = [];
  for (const line of text.substring(end).split("\n")) {
    const [keyword, key = "", signature = ""] = line.split(" ");
    if (keyword === "signature" && key.length === 64 && signature.length === 128)
      signatures.push({ key, signature });
  }
  return { body: text.substring(0, end), signatures };
}

export function writeSigned({ body, signatures }: SignedText): string {
  return body + signatures.map(({ key, signature }) => `signature ${key} ${signature}\n`).join("");
}

export function readPointer(body: string): Parsed<Pointer> {
  const pointer: Pointer = { game: "", sequence: 0, expires: 0, required: 0, releases: [], deltas: [] };
  return readLines("pointer", body, pointer, (keyword, fields) => {
    if (keyword === "game") pointer.game = fields.word();
    else if (keyword === "sequence") pointer.sequence = fields.integer();
    else if (keyword === "expires") pointer.expires = fields.integer();
    else if (keyword === "required") pointer.required = fields.integer();
    else if (keyword === "delta") pointer.deltas.push(fields.delta());
    else if (keyword === "release") {
      const order = fields.integer();
      const leastHost = fields.integer();
      const rollout = fields.integer();
      pointer.releases.push({ order, leastHost, rollout, manifest: fields.content() });
    } else if (keyword === "needs") {
      const order = fields.integer();
      const release = pointer.releases.find((each) => each.order === order);
      if (release === undefined) return;
      release.leastHost = fields.integer();
      release.features = fields.words();
    }
  });
}

function releaseLines({ order, leastHost, rollout, manifest, features = [] }: Release): string[] {
  const line = (host: number): string => `release ${order} ${host} ${rollout} ${contentFields(manifest)}`;
  if (features.length === 0) return [line(leastHost)];
  return [line(NO_HOST), `needs ${order} ${leastHost} ${features.join(" ")}`];
}

export function writePointer(pointer: Pointer): string {
  return writeLines("pointer", [
    `game ${pointer.game}`,
    `sequence ${pointer.sequence}`,
    `expires ${pointer.expires}`,
    `required ${pointer.required}`,
    ...pointer.releases.flatMap((release) => releaseLines(release)),
    ...pointer.deltas.map((delta) => deltaLine(delta)),
  ]);
}

export function readPackageInfo(text: string): Parsed<PackageInfo> {
  const info: PackageInfo = { game: "", order: 0, hostVersion: 0, manifest: "", keys: [] };
  return readLines("package", text, info, (keyword, fields) => {
    if (keyword === "game") info.game = fields.word();
    else if (keyword === "order") info.order = fields.integer();
    else if (keyword === "host") info.hostVersion = fields.integer();
    else if (keyword === "manifest") info.manifest = fields.hash();
    else if (keyword === "key") info.keys.push(fields.word());
    else if (keyword === "features") info.features = fields.words();
    else if (keyword === "server") info.serverUrl = fields.word();
    else if (keyword === "cleartext") info.allowsCleartext = fields.word() === "allowed";
    else if (keyword === "updates") info.updatesUrl = fields.word();
  });
}

export function writePackageInfo(info: PackageInfo): string {
  const lines = [`order ${info.order}`, `host ${info.hostVersion}`, `manifest ${info.manifest}`];
  if (info.game !== "") lines.push(`game ${info.game}`);
  for (const key of info.keys) lines.push(`key ${key}`);
  if (info.features !== undefined && info.features.length > 0)
    lines.push(`features ${info.features.join(" ")}`);
  if (info.serverUrl !== undefined) lines.push(`server ${info.serverUrl}`);
  if (info.allowsCleartext === true) lines.push("cleartext allowed");
  if (info.updatesUrl !== undefined) lines.push(`updates ${info.updatesUrl}`);
  return writeLines("package", lines);
}
