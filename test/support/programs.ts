import { findPrograms } from "../../scripts/programs.js";

/** The system programs that some suites need: `describe.skipIf(!programs.protoc)(...)`. */
export const programs = findPrograms();
