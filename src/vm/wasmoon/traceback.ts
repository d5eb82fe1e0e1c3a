import { DebugField, type LuaApi, type Pointer, readCString, type State } from "./lua-api.js";
import { ignoringTailCall } from "./state-layout.js";

/** The name of the chunks that are tidewire's own, which tracebacks leave out. */
export const LIBRARY_SOURCE = "tidewire";
/** What such a chunk is loaded as. */
export const LIBRARY_NAME = `=${LIBRARY_SOURCE}`;

/** Of `lua_Debug`. */
const RECORD_BYTES = 108;
/** Of its last field, where `lua_getstack` puts the address of the call. */
const CALL_OFFSET = 104;
/** The `short_src` of frames that are not the game's. */
const HIDDEN_SOURCES = new Set(["[C]", LIBRARY_SOURCE]);

export const MOST_LEVELS = 200;
const MOST_FRAMES = 20;

interface Frame {
  /** As `file:line`. */
  place: string;
  what: string;
}

/** The function that one call runs. */
export interface CalledFunction {
  /** The path of the game's file that defines the function. The library, C and `load`ed text have none. */
  path: string | undefined;
  /** 0 for a file's top level. */
  lineDefined: number;
}

/** Reads the game's frames off coroutines that were stopped anywhere. It allocates nothing in the VM. */
export class FrameReader {
  private readonly record: Pointer;
  private readonly request: Pointer;
  /** Asks for the source alone, which is quicker. */
  private readonly shortRequest: Pointer;

  constructor(private readonly api: LuaApi) {
    const request = new TextEncoder().encode("lnS\0");
    this.record = api.malloc(RECORD_BYTES + request.length);
    this.request = this.record + RECORD_BYTES;
    this.shortRequest = this.request + "ln".length;
    new Uint8Array(api.memory.buffer).set(request, this.request);
  }

  /** Innermost first, of the running coroutine and then of those that resumed it. */
  read(threads: State[]): Frame[] {
    const frames: Frame[] = [];
    try {
      for (const thread of new Set(threads.toReversed())) {
        for (let level = 0; level < MOST_LEVELS && frames.length < MOST_FRAMES; level++) {
          if (!this.select(thread, level)) break;
          if (!HIDDEN_SOURCES.has(this.source())) frames.push(this.frame());
        }
      }
    } catch {
      // After a crash Lua's stack may be unreadable. What has been read is still of use.
    }
    return frames;
  }

  /** Whose function runs at a level. For the library's it is the line at which that is defined. */
  ownerAt(thread: State, level: number): "game" | "C" | number | undefined {
    if (!this.select(thread, level, this.shortRequest)) return undefined;
    const source = this.source();
    if (source === LIBRARY_SOURCE) return this.field(DebugField.lineDefined);
    return HIDDEN_SOURCES.has(source) ? "C" : "game";
  }

  /** Whether the call at this address runs a function of the game's. Unlike a level, an address takes no search. */
  isGames(thread: State, call: Pointer): boolean {
    this.selectCall(thread, call, this.shortRequest);
    return !HIDDEN_SOURCES.has(this.source());
  }

  functionAt(thread: State, call: Pointer): CalledFunction {
    this.selectCall(thread, call, this.shortRequest);
    const source = readCString(this.api, this.field(DebugField.source));
    return {
      path: source.startsWith("@") ? source.slice(1) : undefined,
      lineDefined: this.field(DebugField.lineDefined),
    };
  }

  lineAt(thread: State, call: Pointer): number {
    this.selectCall(thread, call, this.request);
    return this.field(DebugField.currentLine);
  }

  /** The name that a call has in its caller's code. Lua's own answer has none after a tail call, which most stubs make. */
  nameAt(thread: State, call: Pointer): string | undefined {
    ignoringTailCall(this.api, call, () => this.selectCall(thread, call, this.request));
    // Lua drops a metamethod's underscores, and a subtraction would then pass for `string.sub`.
    const isMetamethod = readCString(this.api, this.field(DebugField.nameWhat)) === "metamethod";
    return isMetamethod ? `__${this.name()}` : this.name();
  }

  private selectCall(thread: State, call: Pointer, request: Pointer): void {
    new DataView(this.api.memory.buffer).setUint32(this.record + CALL_OFFSET, call, true);
    this.api.lua_getinfo(thread, request, this.record);
  }

  /** Fills the record, if there is such a level. */
  private select(thread: State, level: number, request = this.request): boolean {
    const { api, record } = this;
    return api.lua_getstack(thread, level, record) !== 0 && api.lua_getinfo(thread, request, record) !== 0;
  }

  private frame(): Frame {
    const [source, name] = [this.source(), this.name()];
    const [line, defined] = [this.field(DebugField.currentLine), this.field(DebugField.lineDefined)];
    const label = name === undefined ? `<${source}:${defined}>` : `'${name}'`;
    return {
      place: `${source}:${line > 0 ? line : defined}`,
      what: defined === 0 ? "main chunk" : `function ${label}`,
    };
  }

  private source(): string {
    return readCString(this.api, this.record + DebugField.shortSource);
  }

  private name(): string | undefined {
    const pointer = this.field(DebugField.name);
    return pointer === 0 ? undefined : readCString(this.api, pointer);
  }

  private field(offset: number): number {
    return new DataView(this.api.memory.buffer).getInt32(this.record + offset, true);
  }
}

/** In the form of Lua's own errors. */
export function withTraceback(text: string, frames: Frame[]): string {
  if (frames.length === 0) return text;
  const lines = frames.map(({ place, what }) => `\n\t${place}: in ${what}`);
  return `${frames[0].place}: ${text}\nstack traceback:${lines.join("")}`;
}
