import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Files, tempFolder } from "../../../../test/support/games.js";
import { readConfig } from "../config.js";
import { clangFlags } from "../flags.js";

/** The flags that come from a database with this one entry. `.` stands for the database's folder. */
function flagsOf(entry: object, files: Files = {}, file?: string): string[] {
  const folder = tempFolder({
    ...files,
    "c.json": JSON.stringify({
      module: "m",
      headers: ["m.h"],
      compileCommands: file === undefined ? "db.json" : { path: "db.json", file },
    }),
    "db.json": JSON.stringify([{ directory: "C:/game/build", file: "..\\src\\a.cpp", ...entry }]),
  });
  return clangFlags(readConfig(join(folder, "c.json")))
    .slice(3, -2)
    .map((flag) => flag.replace(folder, "."));
}

describe("a compile_commands.json from Windows", () => {
  it("gives MSVC's flags in clang's spelling", () => {
    const command = String.raw`C:\PROGRA~1\VC\bin\cl.exe /nologo /TP -DA /DB=2 /D C /DD#4 /UE /DNAME=\"x\" -IC:\game\include /I "..\third party\\" -external:ID:\sdk /FIpch.h /MDd /std:c++20 /FoCMakeFiles\a.obj -Fda.pdb -c ..\src\a.cpp`;
    expect(flagsOf({ command }, {}, "c:/game/src/A.cpp").join("|")).toBe(
      String.raw`-DA|-DB=2|-DC|-DD=4|-UE|-DNAME="x"|-I|C:\game\include|-I|C:\game\third party|-isystem|D:\sdk|-iquote|C:\game\build|-include|pch.h|-D_DEBUG|-std=c++20`,
    );
  });

  it.each([
    [["sccache", "clang-cl", "-std:c++latest"], ["-std=c++2b"]],
    [["CL.EXE", "/std:c++14", "/J"], ["-funsigned-char"]],
    [["g++", "/Users/ann/a.o", "/Data/a.cpp"], []],
  ])("reads the arguments %j", (words, flags) => {
    expect(flagsOf({ arguments: words })).toEqual(flags);
  });

  it("keeps the backslashes of MinGW's command, and reads its response file", () => {
    const command = String.raw`C:\mingw\bin\g++.exe -Isrc\it's @includes.rsp -c a.cpp`;
    expect(flagsOf({ directory: ".", command }, { "includes.rsp": '-I"my\\lib"\r\n-DA\r\n' })).toEqual([
      "-I",
      "./src/it's",
      "-I",
      "./my/lib",
      "-DA",
    ]);
  });

  it("reads response files under any name, inside one another and in MSBuild's encodings", () => {
    const entry = { directory: ".", command: 'cl.exe @"a.cpp.obj.response" @a.cpp.obj.modmap' };
    const files = {
      "a.cpp.obj.response": '\ufeff/DA\r\n@"Shared flags.rsp"\r\n',
      "Shared flags.rsp": Buffer.from("\ufeff/DB /std:c++20", "utf16le"),
    };
    expect(flagsOf(entry, files)).toEqual(["-DA", "-DB", "-std=c++20"]);
    expect(() => flagsOf(entry)).toThrow(/a\.cpp\.obj\.response, which is missing/);
    expect(() => flagsOf(entry, { "a.cpp.obj.response": "@a.cpp.obj.response" })).toThrow("includes itself");
  });
});
