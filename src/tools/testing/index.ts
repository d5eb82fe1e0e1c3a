export { findLuaTests, registerLuaTests } from "./lua-tests.js";
export type { LuaTest, LuaTestOptions, LuaTestResult } from "./lua-tests.js";
export { openStage, type OpenStageOptions } from "./open-stage.js";
export type { Stage } from "./stage.js";
