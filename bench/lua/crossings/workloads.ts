/** Each makes `count` crossings that add 1 to a sum, and returns the sum. */
export type Workloads = Record<string, (count: number) => number>;

export class Counter {
  step = 1;

  next(sum: number): number {
    return sum + this.step;
  }
}

export const LOOPS = { "call-out": "CallOut", method: "Method", field: "Field", table: "Table" };

/** @param receiver What a system wants before a plain function's arguments. */
export function luaCode(receiver = ""): string {
  return `
    function Sum(a, b) return a + b end

    function CallOut(count)
      local Add, sum = Add, 0.0
      for _ = 1, count do sum = Add(${receiver}sum, 1.0) end
      return sum
    end

    function Method(count)
      local counter, sum = counter, 0.0
      for _ = 1, count do sum = counter:next(sum) end
      return sum
    end

    function Field(count)
      local counter, sum = counter, 0.0
      for _ = 1, count do sum = sum + counter.step end
      return sum
    end

    function Table(count)
      local Total, point, sum = Total, { x = 0.5, y = 0.25, z = 0.25 }, 0.0
      for _ = 1, count do sum = sum + Total(${receiver}point) end
      return sum
    end`;
}

/** The workloads whose loop is in Lua. */
export function luaLoops(find: (name: string) => (count: number) => number): Workloads {
  return Object.fromEntries(Object.entries(LOOPS).map(([workload, name]) => [workload, find(name)]));
}

/** A workload whose loop is in JavaScript. */
export function summing(sum: (a: number, b: number) => number): Workloads[string] {
  return (count) => {
    let total = 0;
    for (let index = 0; index < count; index++) total = sum(total, 1);
    return total;
  };
}
