/** What the config says is destroyed with an object. */

import { BindError } from "../bind-error.js";
import type { Contained } from "../config.js";
import { type RecordType, type Type, withoutIndirection } from "../model.js";
import type { Contents } from "./plan.js";
import { selfAndBases, templateArguments } from "./records.js";
import { isObject } from "./mappings.js";
import type { Planning } from "./planning.js";

function classIn(type: Type | undefined): RecordType | undefined {
  if (type === undefined) return undefined;
  const target = withoutIndirection(type);
  return isObject(target)
    ? target.declaration
    : classIn(target.kind === "pointer" ? target : templateArguments(target)[0]);
}

export function contentsOf({ config, scopes }: Planning, record: RecordType, contained: Contained): Contents {
  const step = (from: RecordType, name: string): { expression: string; record: RecordType } => {
    for (const members of selfAndBases(from).map((each) => each.members())) {
      const getter = members.callables.find(
        (each) =>
          each.name === name &&
          each.access === "public" &&
          each.parameters.every(({ hasDefault }) => hasDefault),
      );
      const field = members.variables.find((each) => each.name === name && each.access === "public");
      const found = classIn(getter?.result ?? field?.type);
      if (found) return { expression: getter ? `${name}()` : name, record: found };
    }
    throw new BindError(
      `${config.file}: "contains": ${from.qualified} has no public getter or field "${name}" that gives objects`,
    );
  };
  const first = step(record, contained.first);
  const next = contained.next === undefined ? undefined : step(first.record, contained.next);
  const item = contained.item === undefined ? undefined : step(first.record, contained.item);
  return {
    class: scopes.record((item ?? first).record),
    first: first.expression,
    next: next?.expression,
    item: item?.expression,
  };
}
