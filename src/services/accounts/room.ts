import type { Later } from "../../api/implementation.js";
import { methodsOf } from "../../api/typescript-methods.js";
import { defineRoomService } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";
import { findName } from "./tables.js";
import { describeStoreFailure } from "../store/store-error.js";

export const accounts = defineRoomService(
  declaration,
  ({ server }) => ({
    getName:
      (uid: number): Later<string | undefined> =>
      (deliver) =>
        void server.store
          .read((sql) => findName(sql, uid))
          .then(
            (found) => deliver(found?.name),
            (error: Error) => deliver(undefined, describeStoreFailure(error)),
          ),
  }),
  (room, implement) => ({ accounts: methodsOf(declaration, implement(room), "DS.Accounts") }),
);
