// wasmoon's Lua is a snapshot between 5.4.4 and 5.4.5, built for 32 bits and without the default build's
// compatibility options. These patches make it behave as the latest 5.4 does on a 64-bit system.
// src/vm/tests/lua-fixes.test.ts has a script for each. Local 0 is a function's first parameter.

/** @typedef {import("./patch.js").Patch} Patch */

/** The indexes of Lua's C functions. The binary has no names, and some functions are inlined into these. */
const Fn = {
  exp2val: 217,
  runError: 273,
  getObjectName: 274,
  orderError: 279,
  callHook: 288,
  unroll: 298,
  propagateMark: 327,
  callArguments: 467,
  resetThread: 476,
  packOption: 512,
  callBinaryMetamethod: 551,
  callOrderMetamethod: 553,
  callOrderMetamethodWithInteger: 554,
  concat: 573,
  execute: 575,
};

/** The offsets of fields in Lua's structures. */
const State = { top: 12, callInfo: 20, errorHandler: 92 };
const CallInfo = { top: 4, savedPc: 16, status: 34 };
const Global = { collectorPhase: 77, grayAgain: 104, allWeak: 116 };
const Table = { grayLink: 28 };
const Value = { tag: 8 };
const Lexer = { line: 4 };

const [FALSE_TAG, TRUE_TAG, TYPE_MASK] = [1, 17, 15];
const [LESS_THAN, LESS_OR_EQUAL] = [20, 21];
const COMPARISON_EXPRESSION = 16;
const GET_UPVALUE = 9;
const STRING_HEADER_BYTES = 20;
/** The addresses of the texts of two errors. */
const [MODULO_BY_ZERO, DIVISION_BY_ZERO] = [8806, 3110];

/**
 * `upvalue[a < b]` read a wrong key: the comparison was not evaluated before the table was loaded.
 * @type {Patch}
 */
const indexByComparison = {
  target: Fn.exp2val,
  find: "i32.ne",
  replace: `...; local.get 1; i32.load; i32.const ${COMPARISON_EXPRESSION}; i32.eq; i32.or`,
};

/**
 * `n % 0` and `n // 0` named an earlier line, since the interpreter had not saved its position. Local 7 is the
 * running call, and local 3 the next instruction.
 * @type {Patch[]}
 */
const lineOfDivisionByZero = [MODULO_BY_ZERO, DIVISION_BY_ZERO].map((text) => ({
  target: Fn.execute,
  count: 2,
  find: `local.get 0; i32.const ${text}; i32.const 0; call ${Fn.runError}`,
  replace: `local.get 7; local.get 3; i32.store offset=${CallInfo.savedPc}
    local.get 0; local.get 7; i32.load offset=${CallInfo.top}; i32.store offset=${State.top}; ...`,
}));

/**
 * A call in a chain over several lines had the chain's first line, which local 2 holds.
 * @type {Patch}
 */
const lineOfCall = {
  target: Fn.callArguments,
  replace: `local.get 0; i32.load offset=${Lexer.line}; local.set 2`,
};

/**
 * An error names a variable. To tell a global from a field, Lua looked up the table's name by recursion, which
 * overflowed the stack on a long chain of fields and took any field or string `_ENV` for the globals. Now bit 8
 * of the register's number marks that lookup, which accepts only a local or an upvalue. The mark is kept in a
 * free word of the frame, to which local 8 points.
 * @type {Patch[]}
 */
const nameInError = [
  {
    find: "local.tee 8; global.set 0",
    replace: `...; local.get 8; local.get 2; i32.const 8; i32.shr_u; i32.store
      local.get 2; i32.const 255; i32.and; local.set 2`,
  },
  ...[8, 12].map((result) => ({
    find: `local.get 8; i32.const ${result}; i32.add; call ${Fn.getObjectName}`,
    replace: "i32.const 256; i32.or; ...",
  })),
  {
    // Opcode 0 takes the default branch of this switch, which finds no name.
    find: "local.get 7; i32.const 3; i32.sub",
    replace: `i32.const 0; local.get 7
      local.get 8; i32.load; local.get 7; i32.const ${GET_UPVALUE}; i32.ne; i32.and
      select; i32.const 3; i32.sub`,
  },
].map((patch) => ({ target: Fn.getObjectName, ...patch }));

/**
 * The length of a concatenation just under 4 GiB passed the check, and wrapped round with the string's header.
 * @type {Patch}
 */
const lengthOfConcatenation = {
  target: Fn.concat,
  find: "local.get 4; i32.const -1; i32.xor",
  replace: `...; i32.const ${STRING_HEADER_BYTES}; i32.sub`,
};

/**
 * `coroutine.close` kept the handler of an `xpcall` that it had unwound, and called what had taken its place.
 * @type {Patch}
 */
const handlerAfterClose = {
  target: Fn.resetThread,
  replace: `local.get 0; i32.const 0; i32.store offset=${State.errorHandler}`,
};

/** The address of the list in which a table with weak keys and values waits. Phase 0 is the marking. */
const WEAK_TABLE_LIST = `local.get 0; i32.const ${Global.allWeak}; i32.const ${Global.grayAgain}
  local.get 0; i32.load8_u offset=${Global.collectorPhase}; select; i32.add`;

/**
 * The collector did not visit such a table again, and so freed a metatable that the table got during a cycle.
 * @type {Patch}
 */
const metatableOfWeakTable = {
  target: Fn.propagateMark,
  find: `local.get 1; local.get 0; i32.load offset=${Global.allWeak}; i32.store offset=${Table.grayLink}
    local.get 0; local.get 1; i32.store offset=${Global.allWeak}`,
  replace: `local.get 1; ${WEAK_TABLE_LIST}; i32.load; i32.store offset=${Table.grayLink}
    ${WEAK_TABLE_LIST}; local.get 1; i32.store`,
};

/**
 * In `string.pack`, the options `l`, `L`, `T` and the length of `s` had 4 bytes, where a native client has 8.
 * @type {Patch[]}
 */
const packedSizes = [
  "i32.store; i32.const 0; local.set 4; br 21",
  "i32.store; i32.const 1; local.set 4; br 20",
  "i32.store; i32.const 1; local.set 4; br 17",
  "local.get 5; i32.load8_s",
].map((rest) => ({ target: Fn.packOption, find: `i32.const 4; ${rest}`, replace: `i32.const 8; ${rest}` }));

/** Set in a call's status while its `<=` runs `__lt`, so that the result is negated after a yield too. */
const NEGATES_BIT = 1 << 13;
const RUNNING_CALL = `local.get 0; i32.load offset=${State.callInfo}`;
const TOGGLE_NEGATES = `${RUNNING_CALL}; ${RUNNING_CALL}; i32.load16_u offset=${CallInfo.status}
  i32.const ${NEGATES_BIT}; i32.xor; i32.store16 offset=${CallInfo.status}`;
const TOP = `local.get 0; i32.load offset=${State.top}`;

/** @param {string} tag Instructions that give a value's tag. */
const isFalsy = (tag) =>
  `${tag}; i32.const ${FALSE_TAG}; i32.eq; ${tag}; i32.const ${TYPE_MASK}; i32.and; i32.eqz; i32.or`;

/**
 * @param {number} target
 * @param {{ left: number, right: number, event: number }} locals
 * @param {string} leave Instructions that free the function's frame.
 * @returns {Patch}
 */
function tryLessThan(target, { left, right, event }, leave) {
  return {
    target,
    find: `local.get 0; local.get ${left}; local.get ${right}; call ${Fn.orderError}`,
    replace: `local.get ${event}; i32.const ${LESS_OR_EQUAL}; i32.eq; if
        ${TOGGLE_NEGATES}
        local.get 0; local.get ${right}; local.get ${left}; ${TOP}; i32.const ${LESS_THAN}
        call ${Fn.callBinaryMetamethod}; if
          ${TOGGLE_NEGATES}; ${leave}; ${isFalsy(`${TOP}; i32.load8_u offset=${Value.tag}`)}; return
        end
      end; ...`,
  };
}

/**
 * A default build computes `a <= b` as `not (b < a)` if there is no `__le`.
 * @type {Patch[]}
 */
const lessOrEqualByLessThan = [
  tryLessThan(Fn.callOrderMetamethod, { left: 1, right: 2, event: 3 }, ""),
  tryLessThan(
    Fn.callOrderMetamethodWithInteger,
    { left: 2, right: 1, event: 5 },
    "local.get 6; i32.const 16; i32.add; global.set 0",
  ),
  {
    // This finishes a comparison whose metamethod has yielded. Local 3 is the tag of the result.
    target: Fn.unroll,
    find: `local.set 3; local.get 0; local.get 5; i32.store offset=${State.top}`,
    replace: `...; ${RUNNING_CALL}; i32.load16_u offset=${CallInfo.status}; i32.const ${NEGATES_BIT}; i32.and; if
        ${TOGGLE_NEGATES}
        i32.const ${TRUE_TAG}; i32.const ${FALSE_TAG}; ${isFalsy("local.get 3")}; select; local.set 3
      end`,
  },
];

const LINE_EVENT = 2;
const HOOK_STACK_BYTES = 335;

/**
 * This mends no bug. Lua grows a stack by 20 values for a hook, which moves later objects, and so could change the order
 * of `pairs` in a replay. Only the debugger has a line hook, and the 5 spare values of every stack are enough for it.
 * @type {Patch}
 */
const lineHookKeepsStack = {
  target: Fn.callHook,
  find: `i32.const ${HOOK_STACK_BYTES}`,
  replace: `i32.const -1; ...; local.get 1; i32.const ${LINE_EVENT}; i32.eq; select`,
};

export const FIXES = [
  indexByComparison,
  lineOfDivisionByZero,
  lineOfCall,
  nameInError,
  lengthOfConcatenation,
  handlerAfterClose,
  metatableOfWeakTable,
  packedSizes,
  lessOrEqualByLessThan,
  lineHookKeepsStack,
].flat();
