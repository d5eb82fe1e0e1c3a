// How a service declares what scripts can call, and what they are told. The Lua stubs, the argument checks, the
// marshalling, the TypeScript methods, the editor's types and the behaviour in a reload all come from this.

export type Scalar =
  | "boolean"
  | "integer"
  | "number"
  | "string"
  | "bytes"
  | "uid"
  /** An integer of up to 64 bits, or a string of valid UTF-8. */
  | "key"
  /** Any value, passed through `tostring`. */
  | "text"
  /** A `Vector` in Lua, and `{ x, y, z }` in TypeScript. */
  | "point"
  /** A message of the protocol, which the script's codec reads or writes. */
  | "message"
  /** Any plain data, which the script's own language serializes. A service sees only its bytes. */
  | "data"
  /** A function of the service's that undoes the call. Lua gets an object with `Remove`. */
  | "remover"
  /** These three are for Lua's use, and are passed on as they are. */
  | "table"
  | "function"
  | "any";

export type Type =
  | `${Scalar}${"" | "?"}`
  | { readonly optional: Type }
  | { readonly list: Type }
  | { readonly oneOf: readonly string[] }
  /** The keys are TypeScript's. Lua's have a capital and no `is`, so `isOpen` is `Open`. */
  | { readonly record: string; readonly fields: readonly Field[] }
  /** A function of the script's, which the service calls once, and never from inside the call. */
  | { readonly callback: readonly Field[] }
  /** A type of the service's own Lua, whose function `check` turns one into the host's number, and `convert` back. */
  | { readonly named: string; readonly check?: string; readonly convert?: string };

export type Field = readonly [name: string, type: Type, doc?: string];

/** What a call does decides what it may do at a file's top level, which a reload runs again as a dry run. */
export type Effect =
  /** It changes nothing. In a dry run it finds the room empty, as it was at the start. */
  | "reads"
  /** It changes the room. A dry run does not repeat it, and an edited top level may not make it. */
  | "acts"
  /** It suspends the caller, which a top level cannot be. */
  | "waits"
  /** Its Lua returns a registration, which a reload keeps, replaces or removes as the edit demands. */
  | "registers"
  /** It removes the registrations whose fields equal its arguments. */
  | "unregisters";

/** A function of the implementation that only the service's own Lua calls, as `host.name`. */
export interface InternalCall {
  readonly parameters?: readonly Field[];
  /** Where there are several, the implementation returns an object with these keys. */
  readonly results?: readonly Field[];
  /** The only effect that matters inside the library is `waits`. */
  readonly effect?: Effect;
  /** For a call that waits: a failure is an error at the game's line, and not a second result. */
  readonly raises?: true;
  /** It needs nothing but the game and the room's earlier pure calls, so a replay makes it again. */
  readonly isPure?: true;
  /** It reads or changes only its own room, so a replay makes it again. Any other call's answer is recorded. */
  readonly isLocal?: true;
}

export interface Call extends InternalCall {
  readonly doc: string;
  /** As a script writes it: `DS:Kick`, `Timer.After`, `DS.Entity.Position`. */
  readonly lua: string;
  readonly effect: Effect;
  /** A `field` is read once, as the script starts. A class's property has a `get`, and may have a `set`. */
  readonly role?: "field" | "get" | "set";
  /** The service's own Lua implements it, so TypeScript gets no method from this declaration. */
  readonly isLua?: true;
  /** It reads nothing that play has changed, or only what its arguments lead to, so a dry run really makes it. */
  readonly isLiveInDryRun?: true;
  /**
   * It is a global whose name games may have used already. A host's `expose` may take the name, and since the
   * global is a table that can be called, so may a script that starts with `Name = Name or {}`.
   */
  readonly isReplaceable?: true;
  /** It waits, and a transaction's function may make it all the same. */
  readonly isPartOfTransaction?: true;
  /** The editor's signatures for it depend on the protocol, and are written with that. */
  readonly isTypedByProtocol?: true;
}

/** Something that the host tells a script. */
export interface Event {
  readonly doc?: string;
  /** The game's global function that it calls. */
  readonly lua?: string;
  readonly parameters?: readonly Field[];
  /** What the host sends, if the service's Lua makes the callback's parameters from something else. */
  readonly sent?: readonly Field[];
  /** The service's Lua handles it. If there is a callback, that is the handler's first argument. */
  readonly isLua?: true;
  /** The host is told when the callback has ended. */
  readonly isAwaited?: true;
  /** Only the library's Lua calls the callback. */
  readonly isFromLua?: true;
}

/** One side of a service. A call's key is its name in the implementation, and as a TypeScript method. */
export interface Declaration {
  readonly calls?: Readonly<Record<string, Call>>;
  readonly internal?: Readonly<Record<string, InternalCall>>;
  /** Internal calls whose marshalling each host writes by hand, for speed. */
  readonly handWritten?: readonly string[];
  readonly events?: Readonly<Record<string, Event>>;
  /**
   * The owners of calls that are no global tables. A game may keep its own fields on one that `isOpen`. `generic` is
   * the name of its type parameter, for editors.
   */
  readonly classes?: Readonly<
    Record<string, { readonly doc: string; readonly isOpen?: true; readonly generic?: string }>
  >;
  /** Nearly every room uses it, so its Lua is loaded at the start. Any other service's is loaded at its first use. */
  readonly isEager?: true;
  /** Each of its calls `isLocal`, unless it waits. */
  readonly isLocal?: true;
  /** Other services' classes, to which this one adds calls. Its Lua has their tables under `classes` too. */
  readonly extends?: readonly string[];
}

/** `common` is for what rooms and clients have alike. */
export type Side = "room" | "client" | "common";

export interface DeclaredService {
  readonly name: string;
  readonly side: Side;
  readonly declaration: Declaration;
}
