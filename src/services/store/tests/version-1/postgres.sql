SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE TYPE public.tidewire_change AS (
	grp integer,
	started_at bigint,
	claim_ms integer,
	collection text,
	key text,
	expected bigint,
	inserted bigint,
	version bigint,
	migration integer,
	integer_key integer,
	expires_at bigint,
	sort_key text,
	line integer
);

CREATE FUNCTION public.tidewire_commit(me text, batch_number bigint, change_list json, json_lines text, boards text[]) RETURNS integer[]
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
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

  FOREACH board IN ARRAY boards LOOP PERFORM pg_advisory_xact_lock(hashtextextended(board, 0)); END LOOP;

  failed := ARRAY(
    SELECT c.grp FROM tidewire_claims d JOIN unnest(changes) c ON d.collection = c.collection AND d.key = c.key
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
        (SELECT d.version FROM tidewire_documents d WHERE d.collection = c.collection AND d.key = c.key FOR SHARE SKIP LOCKED)
      ELSE coalesce(c.inserted, c.expected) IS DISTINCT FROM
        (SELECT d.version FROM tidewire_documents d WHERE d.collection = c.collection AND d.key = c.key FOR UPDATE SKIP LOCKED)
    END);

  UPDATE tidewire_documents d SET version = c.version, migration = c.migration, integer_key = c.integer_key,
    expires_at = c.expires_at, sort_key = c.sort_key, value = lines[c.line]::json
  FROM unnest(changes) c WHERE d.collection = c.collection AND d.key = c.key AND c.version > 0 AND c.inserted IS NULL AND c.grp <> ALL (failed);

  DELETE FROM tidewire_documents d USING unnest(changes) c
  WHERE d.collection = c.collection AND d.key = c.key AND d.version = coalesce(c.inserted, c.expected)
    AND CASE WHEN c.grp = ANY (failed) THEN c.inserted IS NOT NULL ELSE c.version = 0 OR c.inserted = -1 END;

  FOREACH board IN ARRAY boards LOOP
    IF EXISTS (SELECT 1 FROM tidewire_ranges WHERE collection = board AND (size > 1024 OR size < 128 AND (start <> '' OR size = 0)) LIMIT 1) THEN INSERT INTO tidewire_ranges (collection, start, size)
    SELECT collection, earlier, sum(size) FROM (
      SELECT collection, size, coalesce((
        SELECT max(other.start) FROM tidewire_ranges other
        WHERE other.collection = small.collection AND other.start < small.start AND other.size >= 128
      ), '') AS earlier
      FROM tidewire_ranges small WHERE collection = board AND size < 128 AND start <> ''
    ) moved WHERE true GROUP BY collection, earlier
    ON CONFLICT (collection, start) DO UPDATE SET size = tidewire_ranges.size + excluded.size;
DELETE FROM tidewire_ranges WHERE collection = board AND size < 128 AND (start <> '' OR size = 0);
INSERT INTO tidewire_ranges (collection, start, size)
    SELECT collection, CASE part WHEN 1 THEN start ELSE min(sort_key) END, count(*) FROM (
      SELECT large.collection, large.start, score.sort_key,
        ntile(large.size / 512) OVER (PARTITION BY large.start ORDER BY score.sort_key) AS part
      FROM tidewire_ranges large CROSS JOIN tidewire_documents score
      WHERE large.collection = board AND large.size > 1024
        AND score.collection = large.collection AND score.sort_key >= large.start AND score.sort_key < coalesce((
          SELECT min(other.start) FROM tidewire_ranges other
          WHERE other.collection = large.collection AND other.start > large.start
        ), '~')
    ) parts WHERE true GROUP BY collection, start, part
    ON CONFLICT (collection, start) DO UPDATE SET size = excluded.size; END IF;
  END LOOP;

  IF failed <> '{}' THEN
    UPDATE tidewire_writers SET failed_groups = failed WHERE id = me;
    INSERT INTO tidewire_claims
    SELECT collection, key, me, started_at, now_ms + claim_ms FROM unnest(changes)
    WHERE claim_ms > 0 AND grp = ANY (failed) ORDER BY collection COLLATE "C", key COLLATE "C"
    ON CONFLICT (collection, key) DO UPDATE
    SET writer = excluded.writer, started_at = excluded.started_at, expires_at = excluded.expires_at
    WHERE tidewire_claims.expires_at <= now_ms
      OR (excluded.started_at, excluded.writer) <= (tidewire_claims.started_at, tidewire_claims.writer);
  END IF;
  DELETE FROM tidewire_claims WHERE (collection, key) IN (
    SELECT d.collection, d.key FROM tidewire_claims d JOIN unnest(changes) c
      ON d.started_at = c.started_at OR (d.collection = c.collection AND d.key = c.key AND d.started_at > c.started_at)
    WHERE d.writer = me AND c.claim_ms > 0 AND c.grp <> ALL (failed)
    FOR UPDATE OF d SKIP LOCKED);
  RETURN failed;
END $$;

CREATE FUNCTION public.tidewire_count_score() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended(coalesce(NEW.collection, OLD.collection), 0));
  IF TG_OP <> 'INSERT' THEN INSERT INTO tidewire_ranges (collection, start, size)
    VALUES (OLD.collection, coalesce((SELECT max(start) FROM tidewire_ranges WHERE collection = OLD.collection AND start <= OLD.sort_key), ''), -1)
    ON CONFLICT (collection, start) DO UPDATE SET size = tidewire_ranges.size + excluded.size; END IF;
  IF TG_OP <> 'DELETE' THEN INSERT INTO tidewire_ranges (collection, start, size)
    VALUES (NEW.collection, coalesce((SELECT max(start) FROM tidewire_ranges WHERE collection = NEW.collection AND start <= NEW.sort_key), ''), 1)
    ON CONFLICT (collection, start) DO UPDATE SET size = tidewire_ranges.size + excluded.size; END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION public.tidewire_renew_version() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN UPDATE tidewire_documents SET version = floor(random() * 4503599627370495) + 1 WHERE collection = NEW.collection AND key = NEW.key; RETURN NULL; END $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.tidewire_claims (
    collection text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    writer text NOT NULL,
    started_at bigint NOT NULL,
    expires_at bigint NOT NULL
);

CREATE TABLE public.tidewire_documents (
    collection text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    version bigint DEFAULT (floor((random() * ('4503599627370495'::bigint)::double precision)) + (1)::double precision) NOT NULL,
    migration integer DEFAULT 0 NOT NULL,
    integer_key integer DEFAULT 0 NOT NULL,
    expires_at bigint,
    sort_key text COLLATE pg_catalog."C",
    value json NOT NULL
)
WITH (fillfactor='80');

CREATE TABLE public.tidewire_ranges (
    collection text NOT NULL COLLATE pg_catalog."C",
    start text NOT NULL COLLATE pg_catalog."C",
    size integer NOT NULL
)
WITH (fillfactor='70');

CREATE TABLE public.tidewire_versions (
    name text NOT NULL,
    version integer NOT NULL
);

CREATE TABLE public.tidewire_writers (
    id text NOT NULL,
    batch bigint NOT NULL,
    failed_groups integer[],
    written_at bigint NOT NULL
);

INSERT INTO public.tidewire_documents VALUES ('$catalog', 'profiles', 616061658671443, 0, 0, NULL, NULL, '{"isShared":false,"shapes":{"0":{"messages":[{"name":"Profile","fields":[{"name":"gold","number":1,"label":"implicit","type":"int64"},{"name":"items","number":2,"label":"list","type":"message","ref":1},{"name":"name","number":3,"label":"implicit","type":"string"},{"name":"blob","number":4,"label":"implicit","type":"bytes"}]},{"name":"Item","fields":[{"name":"id","number":1,"label":"implicit","type":"int32"},{"name":"count","number":2,"label":"implicit","type":"int32"}]}],"enums":[]}}}');
INSERT INTO public.tidewire_documents VALUES ('profiles', '7', 616061658671444, 0, 1, NULL, NULL, '{"gold":"9223372036854775807","items":[{"id":1,"count":1},{"id":2,"count":4}],"name":"小明","blob":"AP8="}');
INSERT INTO public.tidewire_documents VALUES ('profiles', 'guild/a', 616061658671446, 0, 0, NULL, NULL, '{"gold":100,"items":[],"name":"","blob":""}');
INSERT INTO public.tidewire_documents VALUES ('$catalog', '$scores/laps', 616061658671447, 0, 0, NULL, NULL, '{"order":"Lowest"}');
INSERT INTO public.tidewire_documents VALUES ('$scores/laps', '7', 616061658671448, 0, 1, NULL, 'c04ec0000000000006641776c34cc07', '{"score":61.5}');
INSERT INTO public.tidewire_documents VALUES ('$scores/laps', '8', 616061658671449, 0, 1, NULL, 'c04d80000000000006641776c37ba08', '{"score":59}');
INSERT INTO public.tidewire_documents VALUES ('$once', 'gift', 22261067251206, 0, 0, 32503680000000, NULL, '{"results":"dAEAAABpAQAAAAAAAABpAAAAAAAAAABpAgAAAAAAAABzBQAAAHN3b3JkaQMAAAAAAAAAaQMAAAAAAAAAcwEAAABuaQMAAAAAAAAALQ=="}');

INSERT INTO public.tidewire_ranges VALUES ('$scores/laps', '', 2);

INSERT INTO public.tidewire_versions VALUES ('store', 1);

INSERT INTO public.tidewire_writers VALUES ('d0cc539e-37fd-4c3c-b3a1-30f344001763', 4, '{}', 1798901799813);

ALTER TABLE ONLY public.tidewire_claims
    ADD CONSTRAINT tidewire_claims_pkey PRIMARY KEY (collection, key);

ALTER TABLE ONLY public.tidewire_documents
    ADD CONSTRAINT tidewire_documents_pkey PRIMARY KEY (collection, key);

ALTER TABLE ONLY public.tidewire_ranges
    ADD CONSTRAINT tidewire_ranges_pkey PRIMARY KEY (collection, start);

ALTER TABLE ONLY public.tidewire_versions
    ADD CONSTRAINT tidewire_versions_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.tidewire_writers
    ADD CONSTRAINT tidewire_writers_pkey PRIMARY KEY (id);

CREATE INDEX tidewire_expiries ON public.tidewire_documents USING btree (expires_at) WHERE (expires_at IS NOT NULL);

CREATE INDEX tidewire_scores ON public.tidewire_documents USING btree (collection, sort_key) WHERE (sort_key IS NOT NULL);

CREATE TRIGGER tidewire_edited AFTER UPDATE ON public.tidewire_documents FOR EACH ROW WHEN ((new.version = old.version)) EXECUTE FUNCTION public.tidewire_renew_version();

CREATE TRIGGER tidewire_score_added AFTER INSERT ON public.tidewire_documents FOR EACH ROW WHEN ((new.sort_key IS NOT NULL)) EXECUTE FUNCTION public.tidewire_count_score();

CREATE TRIGGER tidewire_score_moved AFTER UPDATE ON public.tidewire_documents FOR EACH ROW WHEN ((new.sort_key <> old.sort_key)) EXECUTE FUNCTION public.tidewire_count_score();

CREATE TRIGGER tidewire_score_removed AFTER DELETE ON public.tidewire_documents FOR EACH ROW WHEN ((old.sort_key IS NOT NULL)) EXECUTE FUNCTION public.tidewire_count_score();

