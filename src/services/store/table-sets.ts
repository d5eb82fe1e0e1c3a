// Every service that has tables in the store's database. A set that is listed here is created and migrated when a
// store opens, and takes part in `tidewire store export`, `import` and `erase`.

import { accounts } from "../accounts/tables.js";
import { admin } from "../admin/tables.js";
import type { TableSet } from "./database/table-set.js";
import { store } from "./own-tables.js";

export const TABLE_SETS: readonly TableSet[] = [store, accounts, admin];
