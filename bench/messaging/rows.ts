import type { Figures } from "../lib/rounds.js";
import type { Row } from "../lib/suite.js";
import type { Plan } from "./measure.js";
import type { System } from "./system.js";
import { MEMORY } from "./workloads.js";

type Results = Map<System, Figures>;

export function toRows(results: Results, { traffic, withMemory }: Plan): Row[] {
  return [
    ...traffic.flatMap(({ name }) => rowsByLanguage(results, name, "messages/CPU s", "higher")),
    ...(withMemory ? [memoryRow(results)] : []),
    ...traffic
      .flatMap(({ name }) => [`${name}-p50`, `${name}-p99`])
      .flatMap((figure) => rowsByLanguage(results, figure, "ms", "lower")),
  ];
}

function rowsByLanguage(results: Results, figure: string, unit: string, better: Row["better"]): Row[] {
  const { ours, ...others } = byRole(results, figure);
  const row = { name: figure, unit, better, ours: undefined, ...others };
  const rows = Object.entries(ours).map(([language, value]) => ({
    ...row,
    name: `${figure}-${language}`,
    ours: value,
  }));
  return rows.length > 0 ? rows : [row];
}

function memoryRow(results: Results): Row {
  const { ours, peers, references } = byRole(results, MEMORY.name);
  const sizes = Object.values(ours);
  const worse = sizes.length > 0 ? Math.max(...sizes) : undefined;
  return {
    name: MEMORY.name,
    unit: "bytes/connection",
    better: "lower",
    ours: worse,
    peers,
    references: { ...references, ...ours },
  };
}

function byRole(results: Results, figure: string): Record<"ours" | "peers" | "references", Figures> {
  const withRole = (role: System["role"]): Figures =>
    Object.fromEntries(
      [...results]
        .filter(([system]) => system.role === role)
        .map(([system, figures]) => [system.name, figures[figure]]),
    );
  return { ours: withRole("ours"), peers: withRole("peer"), references: withRole("reference") };
}
