// How far each job has got. It is a document, so that the store's backups have it.

import { readDocument } from "../store/operator.js";
import type { Store } from "../store/store.js";

/** A key is the service's name, a `/` and the job's name. A later format will have a `migration` above 0. */
const COLLECTION = "$schedules";

export interface Progress {
  cron: string;
  /** In Unix milliseconds: the job has run for each due time up to this one. */
  doneUntil: number;
}

/** A service may briefly run twice, and the one that is behind must not undo the other's progress. */
const SAVE = `INSERT INTO tidewire_documents (collection, key, value) VALUES ($1, $2, $3)
  ON CONFLICT (collection, key) DO UPDATE SET value = excluded.value
  WHERE tidewire_documents.value ->> 'cron' <> excluded.value ->> 'cron'
    OR CAST(tidewire_documents.value ->> 'doneUntil' AS bigint) < CAST(excluded.value ->> 'doneUntil' AS bigint)`;

export async function loadProgress(store: Store, key: string): Promise<Progress | undefined> {
  const stored = await store.read((sql) => readDocument(sql, COLLECTION, key));
  return stored?.json === undefined ? undefined : (JSON.parse(stored.json) as Progress);
}

export async function saveProgress(store: Store, key: string, progress: Progress): Promise<void> {
  await store.write((sql) => sql.query(SAVE, [COLLECTION, key, JSON.stringify(progress)]));
}
