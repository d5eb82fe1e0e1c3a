// A call of a C function costs Lua a frame and several more calls in WebAssembly, which is most of the time that
// `ipairs`, `type`, `math.max` or `Vector` takes. These patches let the interpreter compute their usual cases in place.
// They do the same for a read through an `__index` table, as of a method or a design table's row.
// Any other case, and so every error, is left to the function itself. src/vm/tests/fast-calls.test.ts compares the two.
// They ignore hooks, since a replay must allocate the same memory with and without the debugger.

/** @typedef {import("./patch.js").Patch} Patch */

/** The indexes of Lua's C functions. The last two are added here. */
const Fn = {
  precall: 293,
  call: 294,
  checkFinalizer: 318,
  collect: 328,
  allocate: 411,
  get: 526,
  newTable: 528,
  getMetamethod: 546,
  execute: 575,
  fastCall: 685,
  fastIterate: 686,
};

/** The values of the standard functions, which are their places in the module's table. */
const Builtin = { nextOfIpairs: 11, type: 36, abs: 104, floor: 113, max: 117, min: 118, sqrt: 122 };

/** The offsets of fields in Lua's structures. */
const State = { top: 12, global: 16 };
const Global = { debt: 12, indexName: 172 };
const Table = { flags: 6, logNodes: 7, limit: 8, array: 12, nodes: 16, lastFree: 20, metatable: 24 };
const Node = { keyTag: 9, next: 12, key: 16 };
const STRING_HASH = 8;
const TAG = 8;
const [VALUE_BYTES, NODE_BYTES, VECTOR_NODES] = [16, 24, 4];

const Tag = { integer: 3, float: 19, lightFunction: 22, shortString: 68, table: 69 };
const [TYPE_MASK, NUMBER_TYPE, COLLECTABLE] = [15, 3, 64];
const ALL_RESULTS = -1;

/** The places in the list that `Vm.useFastCalls` takes, counted from 0. */
const Known = { template: 0, vectorClass: 1, newVector: 2, typeNames: 3 };

// Each of these returns instructions. An argument is a number, for a constant, or instructions that give one value.

/** @typedef {string | number} Operand */

const sequence = (/** @type {Operand[]} */ ...parts) =>
  parts.map((part) => (typeof part === "number" ? `i32.const ${part}` : part)).join("; ");
const op = (/** @type {string} */ name, /** @type {Operand[]} */ ...operands) => sequence(...operands, name);
const when = (/** @type {Operand} */ condition, /** @type {Operand[]} */ ...body) =>
  sequence(condition, "if", ...body, "end");
const all = (/** @type {string[]} */ ...conditions) => conditions.reduce((a, b) => op("i32.and", a, b));
const equal = (/** @type {Operand} */ a, /** @type {Operand} */ b) => op("i32.eq", a, b);
const plus = (/** @type {Operand} */ a, /** @type {Operand} */ b) => op("i32.add", a, b);
const load = (/** @type {string} */ address, offset = 0) => op(`i32.load offset=${offset}`, address);
const store = (/** @type {string} */ address, /** @type {number} */ offset, /** @type {Operand} */ value) =>
  op(`i32.store offset=${offset}`, address, value);
const assign = (/** @type {string} */ local, /** @type {Operand} */ value) =>
  op(local.replace("get", "set"), value);

const tagOf = (/** @type {string} */ slot) => op(`i32.load8_u offset=${TAG}`, slot);
const typeOf = (/** @type {string} */ slot) => op("i32.and", tagOf(slot), TYPE_MASK);
const hasTag = (/** @type {string} */ slot, /** @type {number} */ tag) => equal(tagOf(slot), tag);
const isNumber = (/** @type {string} */ slot) => equal(typeOf(slot), NUMBER_TYPE);
const integerIn = (/** @type {string} */ slot) => op("i64.load", slot);
const floatIn = (/** @type {string} */ slot) => op("f64.load", slot);
const itemOf = (/** @type {string} */ array, /** @type {Operand} */ index) =>
  plus(array, op("i32.mul", index, VALUE_BYTES));
const setTag = (/** @type {string} */ slot, /** @type {Operand} */ tag) =>
  op(`i32.store8 offset=${TAG}`, slot, tag);
const copyValue = (/** @type {string} */ to, /** @type {string} */ from) =>
  sequence(op("i64.store", to, integerIn(from)), setTag(to, tagOf(from)));

// Both functions have the parameters of the one that they stand in for, and then three locals.
const [L, CALLEE, WANTED, KNOWN, MADE, NODES] = [0, 1, 2, 3, 4, 5].map((index) => `local.get ${index}`);
const [FIRST, SECOND, THIRD] = [1, 2, 3].map((index) => plus(CALLEE, index * VALUE_BYTES));

const hasArguments = (/** @type {number} */ count) =>
  equal(load(L, State.top), plus(CALLEE, (count + 1) * VALUE_BYTES));
const calleeIs = (/** @type {Operand} */ value) => equal(load(CALLEE), value);
const known = (/** @type {number} */ place) => load(KNOWN, place * VALUE_BYTES);

/** The result is in the callee's slot. A null frame tells the interpreter that the call has ended. */
const POP_ARGUMENTS = store(L, State.top, FIRST);
const RETURN = sequence(POP_ARGUMENTS, 0, "return");
const returnValue = (/** @type {string} */ slot) => sequence(copyValue(CALLEE, slot), RETURN);
const returnFloat = (/** @type {string} */ value) =>
  sequence(op("f64.store", CALLEE, value), setTag(CALLEE, Tag.float), RETURN);

/** A float, or an integer of 32 bits, which a float holds exactly. */
const isExact = (/** @type {string} */ slot) =>
  op(
    "i32.or",
    hasTag(slot, Tag.float),
    all(hasTag(slot, Tag.integer), op("i64.eq", integerIn(slot), op("i64.load32_s", slot))),
  );
const exactIn = (/** @type {string} */ slot) =>
  op("select", floatIn(slot), op("f64.convert_i32_s", load(slot)), hasTag(slot, Tag.float));

/** As in Lua, the first argument wins unless the comparison holds. */
const choose = (/** @type {string} */ comparison) =>
  sequence(when(op(comparison, exactIn(FIRST), exactIn(SECOND)), returnValue(SECOND)), returnValue(FIRST));

/** An infinity and NaN fail this too. */
const FITS_32_BITS = op("f64.lt", op("f64.abs", floatIn(FIRST)), op("f64.convert_i32_s", 2 ** 31 - 1));

const STANDARD_FUNCTIONS = sequence(
  when(
    hasArguments(1),
    when(
      all(calleeIs(Builtin.type), op("i32.ne", KNOWN, 0)),
      returnValue(itemOf(KNOWN, plus(typeOf(FIRST), Known.typeNames))),
    ),
    when(
      hasTag(FIRST, Tag.float),
      when(calleeIs(Builtin.abs), returnFloat(op("f64.abs", floatIn(FIRST)))),
      when(
        all(calleeIs(Builtin.floor), FITS_32_BITS),
        op("i64.store", CALLEE, op("i64.trunc_f64_s", op("f64.floor", floatIn(FIRST)))),
        setTag(CALLEE, Tag.integer),
        RETURN,
      ),
    ),
    when(calleeIs(Builtin.sqrt), when(isExact(FIRST), returnFloat(op("f64.sqrt", exactIn(FIRST))))),
  ),
  when(
    hasArguments(2),
    when(
      all(isExact(FIRST), isExact(SECOND)),
      when(calleeIs(Builtin.max), choose("f64.lt")),
      when(calleeIs(Builtin.min), choose("f64.gt")),
    ),
  ),
);

const TEMPLATE = known(Known.template);
const VECTOR_NODE_BYTES = VECTOR_NODES * NODE_BYTES;
const offsetsBy = (/** @type {number} */ step) =>
  Array.from({ length: VECTOR_NODE_BYTES / step }, (_, index) => index * step);

/** Copies the template, whose X, Y and Z are the numbers of the arguments that take their places. */
const NEW_VECTOR = sequence(
  assign(MADE, op(`call ${Fn.newTable}`, L)),
  // The next allocation may collect, and must find the table on the stack.
  store(CALLEE, 0, MADE),
  setTag(CALLEE, Tag.table),
  assign(NODES, op(`call ${Fn.allocate}`, L, VECTOR_NODE_BYTES, 0)),
  ...offsetsBy(8).map((offset) =>
    op(`i64.store offset=${offset}`, NODES, op(`i64.load offset=${offset}`, load(TEMPLATE, Table.nodes))),
  ),
  ...offsetsBy(NODE_BYTES)
    .map((offset) => plus(NODES, offset))
    .map((node) =>
      when(
        hasTag(node, Tag.integer),
        setTag(node, tagOf(itemOf(CALLEE, load(node)))),
        op("i64.store", node, integerIn(itemOf(CALLEE, load(node)))),
      ),
    ),
  // The size of the nodes lies beside the flags.
  op(`i32.store16 offset=${Table.flags}`, MADE, op(`i32.load16_u offset=${Table.flags}`, TEMPLATE)),
  store(MADE, Table.nodes, NODES),
  store(
    MADE,
    Table.lastFree,
    plus(NODES, op("i32.sub", load(TEMPLATE, Table.lastFree), load(TEMPLATE, Table.nodes))),
  ),
  store(MADE, Table.metatable, load(TEMPLATE, Table.metatable)),
  op(`call ${Fn.checkFinalizer}`, L, MADE, load(MADE, Table.metatable)),
  POP_ARGUMENTS,
  when(op("i32.gt_s", load(load(L, State.global), Global.debt), 0), op(`call ${Fn.collect}`, L)),
  sequence(0, "return"),
);

const FAST_CALL = sequence(
  when(
    op("i32.or", equal(WANTED, 1), equal(WANTED, ALL_RESULTS)),
    // Each thread has the list's address in the extra space before it.
    assign(KNOWN, load(plus(L, -4))),
    when(hasTag(CALLEE, Tag.lightFunction), STANDARD_FUNCTIONS),
    when(
      all(hasArguments(3), op("i32.ne", KNOWN, 0)),
      when(
        op("i32.or", calleeIs(known(Known.vectorClass)), calleeIs(known(Known.newVector))),
        when(
          all(
            op("i32.ne", op("i32.and", tagOf(CALLEE), COLLECTABLE), 0),
            ...[FIRST, SECOND, THIRD].map(isNumber),
          ),
          NEW_VECTOR,
        ),
      ),
    ),
  ),
  op(`call ${Fn.precall}`, L, CALLEE, WANTED),
);

/** One turn of `for index, item in ipairs(list)`, while the items are in the table's array part. */
const FAST_ITERATE = sequence(
  when(
    all(
      hasTag(CALLEE, Tag.lightFunction),
      calleeIs(Builtin.nextOfIpairs),
      hasTag(FIRST, Tag.table),
      hasTag(SECOND, Tag.integer),
      op("i32.gt_s", 3, WANTED),
    ),
    when(
      op("i64.lt_u", integerIn(SECOND), op(`i64.load32_u offset=${Table.limit}`, load(FIRST))),
      assign(MADE, itemOf(load(load(FIRST), Table.array), load(SECOND))),
      when(
        typeOf(MADE),
        op("i64.store", CALLEE, op("i64.add", integerIn(SECOND), "i64.const 1")),
        setTag(CALLEE, Tag.integer),
        copyValue(FIRST, MADE),
        store(L, State.top, itemOf(CALLEE, WANTED)),
        "return",
      ),
    ),
  ),
  op(`call ${Fn.call}`, L, CALLEE, WANTED),
);

// These are the interpreter's own locals where it follows `__index`. `FOLLOWED` is first the metatable, and then the
// slot of its `__index`. The interpreter assigns `SPARE` and `SLOT` again before it next reads them.
const [FOLLOWED, SPARE, SLOT, KEY] = [1, 2, 8, 9].map((index) => `local.get ${index}`);

const holdsName = (/** @type {string} */ name) =>
  all(
    equal(load(SLOT, Node.key), name),
    equal(op(`i32.load8_u offset=${Node.keyTag}`, SLOT), Tag.shortString),
  );

/** Sets `SLOT` to the node of a short string, or to 0 unless that is among the first three of its chain. */
function findName(/** @type {string} */ table, /** @type {string} */ name) {
  const mask = plus(op("i32.shl", 1, op(`i32.load8_u offset=${Table.logNodes}`, table)), -1);
  const skip = (/** @type {string} */ from, /** @type {string} */ nodes) =>
    assign(SLOT, plus(from, op("i32.mul", nodes, NODE_BYTES)));
  const isOther = op("i32.eqz", holdsName(name));
  const next = skip(SLOT, load(SLOT, Node.next));
  return sequence(
    skip(load(table, Table.nodes), op("i32.and", load(name, STRING_HASH), mask)),
    when(isOther, next, when(isOther, next, when(isOther, assign(SLOT, 0)))),
  );
}

/** A patch that gives the slot which `search` finds, and makes the interpreter's own call if it has found none. */
const findFirst = (
  /** @type {string} */ call,
  /** @type {number} */ count,
  /** @type {string[]} */ ...search
) => ({
  target: Fn.execute,
  find: call,
  replace: sequence(...search, when(op("i32.eqz", SLOT), assign(SLOT, call)), SLOT),
  count,
});

const INDEX_NAME = load(load(L, State.global), Global.indexName);

const FIND_INDEX = findFirst(
  op(`call ${Fn.getMetamethod}`, FOLLOWED, 0, INDEX_NAME),
  5,
  assign(SPARE, INDEX_NAME),
  findName(FOLLOWED, SPARE),
  // A key stays in its node after it has been set to nil.
  when(SLOT, when(op("i32.eqz", typeOf(SLOT)), assign(SLOT, 0))),
);

const POSITION = op("i64.add", integerIn(KEY), "i64.const -1");

/** The interpreter has just set `SLOT` to 0. */
const FIND_BEHIND_INDEX = findFirst(
  op(`call ${Fn.get}`, load(FOLLOWED), KEY),
  4,
  assign(SPARE, load(FOLLOWED)),
  when(hasTag(KEY, Tag.shortString), findName(SPARE, load(KEY))),
  when(
    all(hasTag(KEY, Tag.integer), op("i64.lt_u", POSITION, op(`i64.load32_u offset=${Table.limit}`, SPARE))),
    assign(SLOT, itemOf(load(SPARE, Table.array), plus(load(KEY), -1))),
  ),
);

/** @type {import("./patch.js").NewFunction[]} */
export const FAST_FUNCTIONS = [
  { index: Fn.fastCall, typeOf: Fn.precall, locals: 3, body: FAST_CALL },
  { index: Fn.fastIterate, typeOf: Fn.call, locals: 3, body: FAST_ITERATE },
];

/** @type {Patch[]} */
export const FAST_CALLS = [
  { target: Fn.execute, find: `call ${Fn.precall}`, replace: `call ${Fn.fastCall}` },
  { target: Fn.execute, find: `call ${Fn.call}`, replace: `call ${Fn.fastIterate}` },
  FIND_INDEX,
  FIND_BEHIND_INDEX,
];
