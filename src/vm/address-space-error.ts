/** The system has refused the addresses that WebAssembly reserves around a memory. */
export class AddressSpaceError extends Error {
  override name = "AddressSpaceError";

  constructor(cause: Error) {
    super(
      "Lua cannot start: each room or bot reserves 10 GB of address space, though it uses little memory, and the system " +
        "has refused that. Lift the limit (ulimit -v unlimited, or LimitAS=infinity under systemd), " +
        "or set NODE_OPTIONS=--disable-wasm-trap-handler, with which Lua reserves less and runs slower.",
      { cause },
    );
  }
}
