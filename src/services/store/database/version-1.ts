// The first version of the store's own tables.

import { addToRange, findUnbalanced, rebalance } from "./ranges.js";

function sharedTables(text: string, json: string, newVersion: string): string {
  return `
CREATE TABLE tidewire_documents (
  collection ${text} NOT NULL,
  key ${text} NOT NULL,
  version bigint NOT NULL DEFAULT (${newVersion}),
  migration integer NOT NULL DEFAULT 0,
  integer_key integer NOT NULL DEFAULT 0,
  expires_at bigint,
  sort_key ${text},
  value ${json} NOT NULL,
  PRIMARY KEY (collection, key)
);
CREATE INDEX tidewire_expiries ON tidewire_documents (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX tidewire_scores ON tidewire_documents (collection, sort_key) WHERE sort_key IS NOT NULL;

CREATE TABLE tidewire_ranges (
  collection ${text} NOT NULL,
  start ${text} NOT NULL,
  size integer NOT NULL,
  PRIMARY KEY (collection, start)
) ${json === "text" ? "WITHOUT ROWID" : "WITH (fillfactor = 70)"};

CREATE TABLE tidewire_claims (
  collection ${text} NOT NULL,
  key ${text} NOT NULL,
  writer text NOT NULL,
  started_at bigint NOT NULL,
  expires_at bigint NOT NULL,
  PRIMARY KEY (collection, key)
);`;
}

/** An operator's edit must change the version, or a process that has the document in its cache would undo the edit. */
function renewVersion(newVersion: string): string {
  return `UPDATE tidewire_documents SET version = ${newVersion} WHERE collection = NEW.collection AND key = NEW.key`;
}

/** Ends an INSERT into `tidewire_claims`. An older group takes a claim over, and a group renews its own. */
export function onClaimConflict(now: string): string {
  return `ON CONFLICT (collection, key) DO UPDATE
    SET writer = excluded.writer, started_at = excluded.started_at, expires_at = excluded.expires_at
    WHERE tidewire_claims.expires_at <= ${now}
      OR (excluded.started_at, excluded.writer) <= (tidewire_claims.started_at, tidewire_claims.writer)`;
}

const SQLITE_VERSION = "(random() & 4503599627370495) + 1";

const sqlite = `${sharedTables("text", "text", SQLITE_VERSION)}

CREATE TRIGGER tidewire_edited AFTER UPDATE ON tidewire_documents WHEN NEW.version = OLD.version
BEGIN ${renewVersion(SQLITE_VERSION)}; END;

CREATE TRIGGER tidewire_score_added AFTER INSERT ON tidewire_documents WHEN NEW.sort_key IS NOT NULL
BEGIN ${addToRange("NEW", 1)}; END;

CREATE TRIGGER tidewire_score_removed AFTER DELETE ON tidewire_documents WHEN OLD.sort_key IS NOT NULL
BEGIN ${addToRange("OLD", -1)}; END;

CREATE TRIGGER tidewire_score_moved AFTER UPDATE ON tidewire_documents WHEN NEW.sort_key <> OLD.sort_key
BEGIN ${addToRange("OLD", -1)}; ${addToRange("NEW", 1)}; END;`;

const POSTGRES_VERSION = "floor(random() * 4503599627370495) + 1";

/** Only one transaction at a time changes a leaderboard, since its ranges must not move under another's count. */
const lockBoard = (board: string): string => `PERFORM pg_advisory_xact_lock(hashtextextended(${board}, 0))`;

const IS_CHANGED_ROW = "d.collection = c.collection AND d.key = c.key";

/**
 * A whole batch is one statement, so a process that stalls holds no lock. postgres.ts describes the arguments.
 *
 * Batches cannot deadlock. They wait only for boards, for inserted keys and for claims, each in sorted order. A row
 * that is locked, by another batch or by an operator, fails only its own group.
 */
const COMMIT = `
CREATE FUNCTION tidewire_commit(me text, batch_number bigint, change_list json, json_lines text, boards text[])
RETURNS integer[] LANGUAGE plpgsql
-- The plans are kept, and one that was made for a small table would go on scanning all of it.
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET jit = off
AS $$
DECLARE
  changes tidewire_change[] := ARRAY(SELECT c FROM json_populate_recordset(NULL::tidewire_change, change_list) c);
  lines text[] := string_to_array(json_lines, chr(10));
  now_ms bigint := extract(epoch FROM clock_timestamp()) * 1000;
  failed integer[] := CASE WHEN change_list IS NOT NULL THEN '{}'::integer[] END;
  board text;
BEGIN
  INSERT INTO tidewire_writers AS w VALUES (me, batch_number, failed, now_ms) ON CONFLICT (id) DO UPDATE
  SET batch = excluded.batch, failed_groups = excluded.failed_groups, written_at = now_ms WHERE w.batch < excluded.batch;
  IF NOT FOUND OR change_list IS NULL THEN
    RETURN (SELECT failed_groups FROM tidewire_writers WHERE id = me AND batch = batch_number);
  END IF;

  FOREACH board IN ARRAY boards LOOP ${lockBoard("board")}; END LOOP;

  failed := ARRAY(
    SELECT c.grp FROM tidewire_claims d JOIN unnest(changes) c ON ${IS_CHANGED_ROW}
    WHERE d.writer <> me AND (d.started_at, d.writer) < (c.started_at, me) AND d.expires_at > now_ms);

  -- A missing row cannot be locked, so it is inserted: with its value, or as a placeholder that is deleted below.
  INSERT INTO tidewire_documents (collection, key, version, migration, integer_key, expires_at, sort_key, value)
  SELECT collection, key, inserted, coalesce(migration, 0), coalesce(integer_key, 0), expires_at, sort_key,
    coalesce(lines[line], 'null')::json
  FROM unnest(changes) WHERE inserted IS NOT NULL AND grp <> ALL (failed)
  ORDER BY collection COLLATE "C", key COLLATE "C" ON CONFLICT DO NOTHING;

  failed := failed || ARRAY(
    SELECT c.grp FROM unnest(changes) c WHERE CASE
      WHEN c.grp = ANY (failed) THEN false
      WHEN c.version IS NULL THEN coalesce(c.inserted, c.expected) IS DISTINCT FROM
        (SELECT d.version FROM tidewire_documents d WHERE ${IS_CHANGED_ROW} FOR SHARE SKIP LOCKED)
      ELSE coalesce(c.inserted, c.expected) IS DISTINCT FROM
        (SELECT d.version FROM tidewire_documents d WHERE ${IS_CHANGED_ROW} FOR UPDATE SKIP LOCKED)
    END);

  UPDATE tidewire_documents d SET version = c.version, migration = c.migration, integer_key = c.integer_key,
    expires_at = c.expires_at, sort_key = c.sort_key, value = lines[c.line]::json
  FROM unnest(changes) c WHERE ${IS_CHANGED_ROW} AND c.version > 0 AND c.inserted IS NULL AND c.grp <> ALL (failed);

  DELETE FROM tidewire_documents d USING unnest(changes) c
  WHERE ${IS_CHANGED_ROW} AND d.version = coalesce(c.inserted, c.expected)
    AND CASE WHEN c.grp = ANY (failed) THEN c.inserted IS NOT NULL ELSE c.version = 0 OR c.inserted = -1 END;

  FOREACH board IN ARRAY boards LOOP
    IF EXISTS (${findUnbalanced("board")}) THEN ${rebalance("board").join(";\n")}; END IF;
  END LOOP;

  IF failed <> '{}' THEN
    UPDATE tidewire_writers SET failed_groups = failed WHERE id = me;
    INSERT INTO tidewire_claims
    SELECT collection, key, me, started_at, now_ms + claim_ms FROM unnest(changes)
    WHERE claim_ms > 0 AND grp = ANY (failed) ORDER BY collection COLLATE "C", key COLLATE "C"
    ${onClaimConflict("now_ms")};
  END IF;
  DELETE FROM tidewire_claims WHERE (collection, key) IN (
    SELECT d.collection, d.key FROM tidewire_claims d JOIN unnest(changes) c
      ON d.started_at = c.started_at OR (${IS_CHANGED_ROW} AND d.started_at > c.started_at)
    WHERE d.writer = me AND c.claim_ms > 0 AND c.grp <> ALL (failed)
    FOR UPDATE OF d SKIP LOCKED);
  RETURN failed;
END $$;`;

const postgres = `${sharedTables('text COLLATE "C"', "json", POSTGRES_VERSION)}
-- Free space lets a new version of a row stay in its page, which spares the indexes.
ALTER TABLE tidewire_documents SET (fillfactor = 80);

-- The outcome of each process's last batch, for a process that has lost the answer.
CREATE TABLE tidewire_writers (
  id text PRIMARY KEY,
  batch bigint NOT NULL,
  failed_groups integer[],
  written_at bigint NOT NULL
);

CREATE TYPE tidewire_change AS (
  grp integer, started_at bigint, claim_ms integer, collection text, key text, expected bigint, inserted bigint,
  version bigint, migration integer, integer_key integer, expires_at bigint, sort_key text, line integer
);

CREATE FUNCTION tidewire_renew_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN ${renewVersion(POSTGRES_VERSION)}; RETURN NULL; END $$;

CREATE FUNCTION tidewire_count_score() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  ${lockBoard("coalesce(NEW.collection, OLD.collection)")};
  IF TG_OP <> 'INSERT' THEN ${addToRange("OLD", -1)}; END IF;
  IF TG_OP <> 'DELETE' THEN ${addToRange("NEW", 1)}; END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER tidewire_edited AFTER UPDATE ON tidewire_documents
FOR EACH ROW WHEN (NEW.version = OLD.version) EXECUTE FUNCTION tidewire_renew_version();

CREATE TRIGGER tidewire_score_added AFTER INSERT ON tidewire_documents
FOR EACH ROW WHEN (NEW.sort_key IS NOT NULL) EXECUTE FUNCTION tidewire_count_score();

CREATE TRIGGER tidewire_score_removed AFTER DELETE ON tidewire_documents
FOR EACH ROW WHEN (OLD.sort_key IS NOT NULL) EXECUTE FUNCTION tidewire_count_score();

CREATE TRIGGER tidewire_score_moved AFTER UPDATE ON tidewire_documents
FOR EACH ROW WHEN (NEW.sort_key <> OLD.sort_key) EXECUTE FUNCTION tidewire_count_score();
${COMMIT}`;

export const VERSION_1 = { sqlite, postgres };
