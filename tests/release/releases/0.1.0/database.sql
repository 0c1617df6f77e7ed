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

CREATE SCHEMA interlock;

CREATE TYPE interlock.candidate AS (
	id text,
	plan text,
	queued boolean,
	priority integer,
	created_at double precision
);

CREATE FUNCTION interlock.backlog(_queue text) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN (
        SELECT coalesce(sum((
            SELECT count(*) FROM interlock.runs
            WHERE (queue, queued, priority) = (l.queue, l.queued, l.priority) AND ready_at >= l.floor)), 0)
        FROM interlock.lanes l WHERE l.queue = _queue AND l.queued);
END $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE interlock.workers (
    incarnation bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    queues text[] NOT NULL,
    offers text[] NOT NULL,
    concurrency integer NOT NULL,
    listed boolean NOT NULL,
    started_at double precision NOT NULL,
    dead boolean DEFAULT false NOT NULL
);

CREATE FUNCTION interlock.candidates(_worker interlock.workers, _horizon double precision, _limit integer, _full_plans text[], _tried text[]) RETURNS SETOF interlock.candidate
    LANGUAGE plpgsql
    AS $$
DECLARE
    _paused constant text[] := ARRAY(SELECT * FROM interlock.paused('queue'));
BEGIN
    RETURN QUERY
    SELECT r.* FROM interlock.lanes l, LATERAL (
        SELECT id, plan, queued, priority, created_at FROM interlock.runs
        WHERE (queue, queued, priority) = (l.queue, l.queued, l.priority)
          AND ready_at BETWEEN l.floor AND _horizon
          AND needs <@ _worker.offers AND NOT (queued AND plan = ANY (_full_plans)) AND id <> ALL (_tried)
        ORDER BY ready_at LIMIT _limit) r
    WHERE (_worker.queues = '{}' OR l.queue = ANY (_worker.queues)) AND NOT (l.queued AND l.queue = ANY (_paused))
    UNION
    SELECT r.* FROM (
        SELECT DISTINCT run || '' AS run FROM interlock.inbox  -- the expression keeps it off the primary key
        WHERE posted_at BETWEEN (SELECT inbox_floor FROM interlock.sweeps WHERE one) AND _horizon
    ) i, LATERAL (
        SELECT id, plan, queued, priority, created_at FROM interlock.runs
        WHERE id = i.run AND owner IS NULL AND id <> ALL (_tried)
          AND interlock.suits(_worker.queues, _worker.offers, queue, needs)
          AND NOT (queued AND (plan = ANY (_full_plans) OR queue = ANY (_paused)))
        OFFSET 0) r
    ORDER BY priority DESC, created_at LIMIT _limit;
END $$;

CREATE FUNCTION interlock.change_tickets(_parts jsonb, _ended text[], _now double precision) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF _parts ? 'draws' THEN
        -- A ticket's rows arrive together, place 0 first, and share one token.
        INSERT INTO interlock.tickets (run, ticket, place, task, resource, hash, capacity, token, since)
        SELECT run, ticket, place, task, resource, sha256(resource), capacity,
            CASE WHEN place = 0 THEN nextval('interlock.ticket_tokens')
                ELSE currval('interlock.ticket_tokens') END,
            _now
        FROM jsonb_to_recordset(_parts -> 'draws')
            d(run text, ticket bigint, place int, task bytea, resource bytea, capacity int);
    END IF;
    IF _parts ? 'freezes' THEN
        UPDATE interlock.tickets t SET frozen = true
        FROM jsonb_to_recordset(_parts -> 'freezes') g(run text, ticket bigint),
            LATERAL (SELECT ctid FROM interlock.tickets WHERE run = g.run AND ticket = g.ticket OFFSET 0) mine
        WHERE t.ctid = mine.ctid;
    END IF;
    IF _parts ? 'releases' THEN
        DELETE FROM interlock.tickets t
        USING jsonb_to_recordset(_parts -> 'releases') g(run text, ticket bigint),
            LATERAL (SELECT ctid FROM interlock.tickets WHERE run = g.run AND ticket = g.ticket OFFSET 0) mine
        WHERE t.ctid = mine.ctid;
    END IF;
    IF _ended IS NOT NULL THEN
        DELETE FROM interlock.tickets WHERE run = ANY (_ended);
    END IF;
END $$;

CREATE FUNCTION interlock.claim(_me bigint, _limit integer, _held text[], _only text, _caps jsonb, _older_than double precision) RETURNS TABLE(run text, run_digest text, run_priority integer, run_crashed boolean)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _horizon constant float8 := interlock.now() - _older_than;
    _worker interlock.workers;
    _candidate interlock.candidate;
    _taken text[] := '{}';
    _tried text[] := '{}';
    _full text[] := '{}';
    _room int;
    _found int;
BEGIN
    IF _held IS NOT NULL THEN
        -- The claim whose reply was lost may still be running.
        PERFORM FROM interlock.workers WHERE incarnation = _me FOR UPDATE;
        _taken := ARRAY(SELECT id FROM interlock.runs WHERE owner = _me EXCEPT SELECT unnest(_held));
    END IF;
    SELECT * INTO _worker FROM interlock.workers WHERE incarnation = _me AND NOT dead FOR SHARE;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    IF _only IS NOT NULL THEN
        UPDATE interlock.runs SET owner = _me, queued = false, ready_at = NULL, wake_at = NULL
        WHERE id = _only AND owner IS NULL AND NOT interlock.has_ended(state) AND cardinality(_taken) < _limit;
        IF FOUND THEN
            _taken := _taken || _only;
        END IF;
    ELSIF _caps IS NOT NULL THEN
        -- Capped claims take turns, or two could each start a plan's last run. `_caps` becomes the room left.
        PERFORM pg_advisory_xact_lock(hashtext('interlock'), hashtext('caps'));
        SELECT jsonb_object_agg(cap.key, cap.value::bigint - (
            SELECT count(*) FROM interlock.runs WHERE ended_at IS NULL AND NOT queued AND plan = cap.key))
        INTO _caps FROM jsonb_each_text(_caps) cap;
    END IF;

    -- Another round follows only when a peer or a cap took candidates away.
    FOR _round IN 1..32 LOOP
        _room := _limit - cardinality(_taken);
        EXIT WHEN _room <= 0 OR _only IS NOT NULL;
        IF _caps IS NOT NULL THEN
            _full := ARRAY(SELECT key FROM jsonb_each_text(_caps) WHERE value::bigint <= 0);
        END IF;
        _found := 0;
        FOR _candidate IN SELECT * FROM interlock.candidates(_worker, _horizon, _room, _full, _tried) LOOP
            _found := _found + 1;
            _tried := _tried || _candidate.id;
            CONTINUE WHEN _candidate.queued AND (_caps ->> _candidate.plan)::bigint <= 0;
            UPDATE interlock.runs SET owner = _me, queued = false, ready_at = NULL, wake_at = NULL
            WHERE id = (
                SELECT r.id FROM interlock.runs r
                WHERE r.id = _candidate.id AND r.owner IS NULL AND NOT interlock.has_ended(r.state)
                  AND r.needs <@ _worker.offers
                  AND (r.ready_at <= _horizon
                    OR EXISTS (SELECT FROM interlock.inbox i WHERE i.run = _candidate.id))
                FOR NO KEY UPDATE SKIP LOCKED);
            CONTINUE WHEN NOT FOUND;
            _taken := _taken || _candidate.id;
            IF _candidate.queued AND _caps ? _candidate.plan THEN
                _caps := _caps || jsonb_build_object(_candidate.plan, (_caps ->> _candidate.plan)::bigint - 1);
            END IF;
        END LOOP;
        EXIT WHEN _found < _room;
    END LOOP;

    IF _taken <> '{}' THEN
        RETURN QUERY SELECT id, digest, priority, crashed FROM interlock.runs WHERE id = ANY (_taken)
        ORDER BY priority DESC, created_at;
    END IF;
END $$;

CREATE FUNCTION interlock.close_request(_request text, _state text, _body bytea) RETURNS boolean
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _run constant text := (SELECT run FROM interlock.requests WHERE id = _request);
BEGIN
    PERFORM FROM interlock.runs WHERE id = _run FOR NO KEY UPDATE;
    UPDATE interlock.requests SET state = _state, answer = CASE WHEN _state = 'answered' THEN _body END
    WHERE id = _request AND run IS NOT DISTINCT FROM _run AND state IS NOT DISTINCT FROM 'open'
      AND (_state = 'expired' OR expires_at IS NULL OR expires_at > interlock.now());
    IF FOUND THEN
        INSERT INTO interlock.inbox (run, body) VALUES (_run, _body);
    END IF;
    RETURN FOUND;
END $$;

CREATE FUNCTION interlock.commit_batch(_me bigint, _number bigint, _runs jsonb, _parts jsonb, _data bytea, _ended text[], _most_mail integer) RETURNS json
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _now constant float8 := interlock.now();
    _fence interlock.fences;
    _resources bytea[];
    _written text[];
    _mailed text[];
    _paused text[];
    _heirs json[] := '{}';
    _reply json;
BEGIN
    UPDATE interlock.fences SET number = _number, lap = _number / 128, reply = NULL
    WHERE incarnation = _me AND lap = (_number - 1) / 128 AND number = _number - 1;
    IF NOT FOUND THEN
        -- The lock is a write, so a repeat waits for a synchronous standby that may not have the batch yet.
        SELECT * INTO _fence FROM interlock.fences WHERE incarnation = _me FOR NO KEY UPDATE;
        IF NOT FOUND THEN
            RAISE 'incarnation % is marked dead', _me USING ERRCODE = 'IL001';
        ELSIF _fence.number <> _number OR _number < 1 THEN
            RAISE 'batch % does not follow batch %', _number, _fence.number USING ERRCODE = 'IL001';
        END IF;
        RETURN json_build_array(
            interlock.short_reply(_fence.reply), ARRAY(SELECT * FROM interlock.paused('effect')));
    END IF;

    IF _parts ?| '{draws,freezes,releases}' THEN
        _resources := interlock.lock_resources(_parts, _ended);
    ELSIF _ended IS NOT NULL THEN
        IF EXISTS (SELECT FROM interlock.tickets WHERE run = ANY (_ended)) THEN
            _resources := interlock.lock_resources(_parts, _ended);
        END IF;
    END IF;
    IF _parts ? 'blobs' THEN
        PERFORM interlock.put_blobs(_parts -> 'blobs', _data);
    END IF;

    WITH written AS (
        UPDATE interlock.runs r SET
            updated_at = _now,
            last_seq = coalesce(w.last_seq, r.last_seq),
            needs = coalesce(w.needs, r.needs),
            state = coalesce(w.state, r.state),
            status = CASE WHEN w.state IS NULL THEN r.status ELSE w.status END,
            reason = coalesce(w.reason, r.reason),
            waiting = coalesce(w.waiting, r.waiting),
            version = coalesce(w.version, r.version),
            turns = coalesce(w.turns, r.turns),
            tokens = coalesce(w.tokens, r.tokens),
            usd = coalesce(w.usd, r.usd),
            ended_at = CASE WHEN w.ends THEN _now END,
            owner = CASE WHEN w.ends OR w.parks THEN NULL ELSE _me END,
            wake_at = w.wake_at,
            ready_at = CASE WHEN w.parks THEN greatest(coalesce(w.wake_at, 'Infinity'), _now) END,
            queued = w.parks IS TRUE AND coalesce(w.state, r.state) = 'queued',
            crashed = r.crashed AND w.parks IS NULL
        FROM jsonb_to_recordset(_runs) w(
            run text, first_seq bigint, last_seq bigint, at int, size int, needs text[], state text, status text,
            reason bytea, waiting bytea, version int, turns bigint, tokens bigint, usd float8, ends boolean,
            parks boolean, wake_at float8)
        WHERE r.id = ANY (ARRAY[w.run]) AND r.owner IS NOT DISTINCT FROM _me
          AND (w.first_seq IS NULL OR w.first_seq = r.last_seq + 1)
        RETURNING w.run, w.first_seq, w.last_seq, w.at, w.size
    ), appended AS (
        INSERT INTO interlock.chunks (run, first_seq, last_seq, body)
        SELECT run, first_seq, last_seq, substr(_data, at, size) FROM written WHERE first_seq IS NOT NULL
    )
    SELECT array_agg(w.run),
        array_agg(w.run) FILTER (WHERE EXISTS (SELECT FROM interlock.inbox i WHERE i.run = w.run OFFSET 0)),
        ARRAY(SELECT * FROM interlock.paused('effect'))
    INTO _written, _mailed, _paused FROM written w;
    IF coalesce(cardinality(_written), 0) < jsonb_array_length(_runs) THEN
        PERFORM interlock.refuse_batch(_me, _runs, _written);
    END IF;

    IF _parts IS NOT NULL THEN
        PERFORM interlock.write_parts(_parts, _data, _now);
    END IF;
    IF _ended IS NOT NULL THEN
        WITH emptied AS (DELETE FROM interlock.inbox WHERE run = ANY (_ended))
        UPDATE interlock.requests SET state = 'withdrawn'
        WHERE run = ANY (_ended) AND state IS NOT DISTINCT FROM 'open';
    END IF;
    IF _resources <> '{}' THEN
        PERFORM interlock.change_tickets(_parts, _ended, _now);
        _mailed := _mailed || interlock.grant_heads(_resources, _now);
        _mailed := _mailed || interlock.tell_frozen(_resources);
        IF _parts ? 'draws' THEN
            _heirs := interlock.heirs(_parts -> 'draws');
        END IF;
    END IF;
    IF _mailed IS NOT NULL OR cardinality(_heirs) > 0 THEN
        _reply := interlock.reply(_me, _mailed, _heirs, _most_mail);
    END IF;
    IF _reply IS NOT NULL THEN
        UPDATE interlock.fences SET reply = _reply WHERE incarnation = _me AND lap = _number / 128;
    ELSIF _paused = '{}' THEN
        RETURN NULL;
    END IF;
    RETURN json_build_array(interlock.short_reply(_reply), _paused);
END $$;

CREATE FUNCTION interlock.commit_chunk(_me bigint, _number bigint, _run text, _first bigint, _last bigint, _body bytea, _most_mail integer) RETURNS json
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
BEGIN
    UPDATE interlock.fences SET number = _number, lap = _number / 128, reply = NULL
    WHERE incarnation = _me AND lap = (_number - 1) / 128 AND number = _number - 1
      AND NOT EXISTS (SELECT FROM interlock.inbox WHERE run = _run)
      AND NOT EXISTS (SELECT FROM interlock.pauses WHERE kind = 'effect');
    IF NOT FOUND THEN
        RETURN interlock.commit_batch(_me, _number, jsonb_build_array(jsonb_build_object(
            'run', _run, 'first_seq', _first, 'last_seq', _last, 'at', 1, 'size', length(_body))),
            NULL, _body, NULL, _most_mail);
    END IF;
    UPDATE interlock.runs SET last_seq = _last, updated_at = interlock.now()
    WHERE id = _run AND owner IS NOT DISTINCT FROM _me AND last_seq = _first - 1;
    IF NOT FOUND THEN
        PERFORM interlock.refuse_batch(_me, jsonb_build_array(jsonb_build_object('run', _run)), NULL);
    END IF;
    INSERT INTO interlock.chunks (run, first_seq, last_seq, body) VALUES (_run, _first, _last, _body);
    RETURN NULL;
END $$;

CREATE FUNCTION interlock.create_owned_runs(_runs jsonb, _data bytea, _owner bigint) RETURNS text[]
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _now constant float8 := interlock.now();
    _made text[];
BEGIN
    WITH asked AS (
        SELECT r.*
        FROM (SELECT queues, offers FROM interlock.workers WHERE incarnation = _owner AND NOT dead FOR SHARE) w,
            jsonb_to_recordset(_runs) r(
                place int, id text, plan text, version int, digest text, queue text, priority int,
                started_by text, needs text[], last_seq bigint, chunks jsonb)
        WHERE interlock.suits(w.queues, w.offers, r.queue, r.needs)
          AND NOT EXISTS (SELECT FROM interlock.pauses WHERE kind = 'queue' AND name = r.queue)
          AND NOT EXISTS (SELECT FROM interlock.runs WHERE id = r.id OFFSET 0)
    ), made AS (
        INSERT INTO interlock.runs (id, plan, version, digest, queue, priority, started_by, needs, last_seq,
            created_at, updated_at, owner, queued)
        SELECT id, plan, version, digest, queue, priority, started_by, needs, last_seq,
            _now + place * 1e-6::float8, _now, _owner, false
        FROM asked
    ), appended AS (
        INSERT INTO interlock.chunks (run, first_seq, last_seq, body)
        SELECT a.id, c.first_seq, c.last_seq, substr(_data, c.at, c.size)
        FROM asked a, jsonb_to_recordset(a.chunks) c(first_seq bigint, last_seq bigint, at int, size int)
    )
    SELECT array_agg(id) INTO _made FROM asked;
    RETURN _made;
END $$;

CREATE FUNCTION interlock.create_runs(_runs jsonb, _data bytea) RETURNS json
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _now constant float8 := interlock.now();
    _new record;
    _key interlock.keys;
    _owner bigint;
    _at float8;
    _backlogs jsonb := '{}';
    _queued text[];
    _blobs jsonb;
    _created json[];
BEGIN
    FOR _new IN
        SELECT * FROM jsonb_to_recordset(_runs) r(
            place int, id text, plan text, version int, digest text, queue text, priority int, key text,
            fingerprint text, started_by text, needs text[], owner bigint, backlog bigint, last_seq bigint,
            chunks jsonb, blobs jsonb)
    LOOP
        IF _new.key IS NOT NULL THEN
            INSERT INTO interlock.keys VALUES (_new.key, _new.id, _new.fingerprint)
            ON CONFLICT (key) DO UPDATE SET run = excluded.run WHERE false;  -- the lock keeps a prune away
            IF NOT FOUND THEN
                SELECT * INTO _key FROM interlock.keys WHERE key = _new.key;
                _created := _created || json_build_array(_new.place, _key.run, _key.fingerprint, false, false);
                CONTINUE;
            END IF;
        END IF;

        _owner := NULL;
        IF _new.owner IS NOT NULL THEN
            SELECT incarnation INTO _owner FROM interlock.workers
            WHERE incarnation = _new.owner AND NOT dead AND interlock.suits(queues, offers, _new.queue, _new.needs)
              AND NOT EXISTS (SELECT FROM interlock.pauses WHERE kind = 'queue' AND name = _new.queue)
            FOR SHARE;
        END IF;
        IF _owner IS NULL AND _new.backlog IS NOT NULL THEN
            IF NOT _backlogs ? _new.queue THEN
                _backlogs := _backlogs || jsonb_build_object(_new.queue, interlock.backlog(_new.queue));
            END IF;
            IF (_backlogs -> _new.queue)::bigint >= _new.backlog
                AND NOT EXISTS (SELECT FROM interlock.runs WHERE id = _new.id) THEN
                DELETE FROM interlock.keys WHERE key = _new.key;
                _created := _created || json_build_array(_new.place, NULL, NULL, false, false);
                CONTINUE;
            END IF;
        END IF;

        _at := _now + _new.place * 1e-6::float8;
        WITH made AS (
            INSERT INTO interlock.runs (id, plan, version, digest, queue, priority, key, started_by, needs,
                last_seq, created_at, updated_at, owner, queued, ready_at)
            VALUES (_new.id, _new.plan, _new.version, _new.digest, _new.queue, _new.priority, _new.key,
                _new.started_by, _new.needs, _new.last_seq, _at, _at, _owner, _owner IS NULL,
                CASE WHEN _owner IS NULL THEN _at END)
            ON CONFLICT (id) DO NOTHING RETURNING id
        ), appended AS (
            INSERT INTO interlock.chunks (run, first_seq, last_seq, body)
            SELECT id, first_seq, last_seq, substr(_data, at, size)
            FROM made, jsonb_to_recordset(_new.chunks) c(first_seq bigint, last_seq bigint, at int, size int)
        )
        SELECT id INTO _key.run FROM made;
        IF NOT FOUND THEN
            DELETE FROM interlock.keys WHERE key = _new.key;
            _created := _created || json_build_array(_new.place, _new.id, _new.fingerprint, false, false);
            CONTINUE;
        END IF;
        _created := _created || json_build_array(_new.place, _new.id, _new.fingerprint, true, _owner IS NOT NULL);
        IF _new.blobs IS NOT NULL THEN
            _blobs := coalesce(_blobs, '[]') || _new.blobs;
        END IF;
        IF _owner IS NULL THEN
            _queued := _queued || _new.id;
            IF _backlogs ? _new.queue THEN
                _backlogs := _backlogs || jsonb_build_object(_new.queue, (_backlogs -> _new.queue)::bigint + 1);
            END IF;
        END IF;
    END LOOP;

    IF _blobs IS NOT NULL THEN
        PERFORM interlock.put_blobs(_blobs, _data);
    END IF;
    IF _queued IS NOT NULL THEN
        PERFORM interlock.open_lanes(_queued);
    END IF;
    RETURN to_json(_created);
END $$;

CREATE FUNCTION interlock.erase(_runs text[]) RETURNS integer
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _keys text[];
    _digests text[];
BEGIN
    WITH gone AS (
        DELETE FROM interlock.runs WHERE id = ANY (_runs) AND interlock.has_ended(state) RETURNING id, key)
    SELECT array_agg(id), array_agg(key) INTO _runs, _keys FROM gone;
    IF _runs IS NULL THEN
        RETURN 0;
    END IF;
    DELETE FROM interlock.chunks WHERE run = ANY (_runs);
    DELETE FROM interlock.mail_keys WHERE run = ANY (_runs);
    DELETE FROM interlock.requests WHERE run = ANY (_runs);
    UPDATE interlock.keys SET orphaned_at = interlock.now() WHERE key = ANY (_keys);
    WITH gone AS (DELETE FROM interlock.blob_uses WHERE run = ANY (_runs) RETURNING digest)
    SELECT array_agg(DISTINCT digest) INTO _digests FROM gone;
    -- Lock first, and look for users in a later statement, which sees a batch that held the blob.
    PERFORM FROM interlock.blobs WHERE digest = ANY (_digests) ORDER BY digest FOR UPDATE;
    DELETE FROM interlock.blobs b
    WHERE digest = ANY (_digests)
      AND NOT EXISTS (SELECT FROM interlock.blob_uses WHERE digest = b.digest OFFSET 0);
    RETURN cardinality(_runs);
END $$;

CREATE FUNCTION interlock.grant_heads(_hashes bytea[], _now double precision) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    _runs text[];
BEGIN
    WITH queues AS MATERIALIZED (
        SELECT r.hash, r.floor, head.token AS head,
            CASE WHEN head.capacity = 1 THEN 1 ELSE (
                SELECT capacity FROM interlock.tickets WHERE hash = r.hash AND capacity > 0
                ORDER BY capacity LIMIT 1) END AS capacity
        FROM interlock.resources r, LATERAL (
            SELECT token, capacity FROM interlock.tickets WHERE hash = r.hash AND token > 0 AND token >= r.floor
            ORDER BY token LIMIT 1) head
        WHERE r.hash = ANY (_hashes)
    ), raised AS (
        UPDATE interlock.resources r SET floor = q.head FROM queues q
        WHERE r.hash = ANY (ARRAY[q.hash]) AND q.head > q.floor + 100
    ), grants AS MATERIALIZED (
        SELECT g.* FROM queues q, LATERAL (
            SELECT array_agg(ctid) FILTER (WHERE slot IS NULL) AS waiting,
                array_remove(array_agg(slot), NULL) AS taken, count(*)::int AS size
            FROM (SELECT ctid, slot FROM interlock.tickets WHERE hash = q.hash AND token > 0 AND token >= q.head
                  ORDER BY token LIMIT q.capacity) front
        ) f, unnest(f.waiting, ARRAY(SELECT s FROM generate_series(0, f.size - 1) s WHERE s <> ALL (f.taken)))
            g(waiter, slot)
        WHERE f.waiting IS NOT NULL AND g.waiter IS NOT NULL
    ), granted AS (
        UPDATE interlock.tickets t SET slot = g.slot, since = _now FROM grants g WHERE t.ctid = g.waiter
        RETURNING t.run, t.ticket, t.place, t.slot, t.token
    ), posted AS (
        INSERT INTO interlock.inbox (run, body)
        SELECT run, convert_to(format('{"type":"granted","ticket":%s,"index":%s,"slot":%s,"token":%s}',
            ticket, place, slot, token), 'UTF8')
        FROM granted RETURNING run
    )
    SELECT array_agg(run) INTO _runs FROM posted;
    RETURN _runs;
END $$;

CREATE FUNCTION interlock.has_ended(_state text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (_state = ANY (ARRAY['succeeded'::text, 'failed'::text, 'cancelled'::text]));

CREATE FUNCTION interlock.heirs(_draws jsonb) RETURNS json[]
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN ARRAY(
        SELECT json_build_array(d.run, d.ticket, d.place, t.token, ahead.run, ahead.ticket)
        FROM jsonb_to_recordset(_draws) d(run text, ticket bigint, place int, capacity int), LATERAL (
            SELECT hash, token FROM interlock.tickets
            WHERE run = d.run AND ticket = d.ticket AND place = d.place AND slot IS NULL OFFSET 0
        ) t, LATERAL (
            SELECT run, ticket, capacity FROM interlock.tickets
            WHERE hash = t.hash AND token > 0 AND token < t.token ORDER BY token DESC LIMIT 1
        ) ahead
        WHERE d.capacity = 1 AND ahead.capacity = 1);
END $$;

CREATE FUNCTION interlock.join_worker(_name text, _queues text[], _offers text[], _concurrency integer, _listed boolean, _lease double precision, _tools json) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _me bigint;
BEGIN
    INSERT INTO interlock.tools
    SELECT key, value::bytea FROM json_each_text(_tools) WHERE _listed ORDER BY key COLLATE "C"
    ON CONFLICT (name) DO UPDATE SET description = excluded.description
    WHERE tools.description <> excluded.description;
    INSERT INTO interlock.workers (name, queues, offers, concurrency, listed, started_at)
    VALUES (_name, _queues, _offers, _concurrency, _listed, interlock.now())
    RETURNING incarnation INTO _me;
    INSERT INTO interlock.leases (incarnation, seconds, seen_at) VALUES (_me, _lease, interlock.now());
    INSERT INTO interlock.fences (incarnation) VALUES (_me);
    RETURN _me;
END $$;

CREATE FUNCTION interlock.load(_runs text[], _after bigint, _limit bigint, _with_mail boolean) RETURNS TABLE(run text, first bigint, last bigint, digest text, body bytea)
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
BEGIN
    RETURN QUERY
    WITH page AS (
        SELECT c.* FROM unnest(_runs) wanted, LATERAL (
            SELECT k.run, k.first_seq, k.last_seq, k.body FROM interlock.chunks k
            WHERE k.run = wanted AND k.last_seq > _after ORDER BY k.last_seq LIMIT _limit) c
        WHERE _limit IS NULL OR c.first_seq - _after <= _limit
    )
    SELECT p.run, p.first_seq, p.last_seq, NULL, p.body FROM page p
    UNION ALL
    SELECT p.run, NULL, NULL, u.digest, (SELECT b.body FROM interlock.blobs b WHERE b.digest = u.digest)
    FROM (SELECT page.run, max(last_seq) AS last_seq FROM page GROUP BY 1) p, LATERAL (
        SELECT s.digest FROM interlock.blob_uses s WHERE s.run = p.run AND s.first_seq <= p.last_seq OFFSET 0) u
    UNION ALL
    SELECT i.run, i.id, NULL, NULL, i.body FROM interlock.inbox i WHERE _with_mail AND i.run = ANY (_runs);
END $$;

CREATE FUNCTION interlock.lock_resources(_parts jsonb, _ended text[]) RETURNS bytea[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    _hashes bytea[];
BEGIN
    _hashes := ARRAY(
        SELECT sha256(resource) FROM jsonb_to_recordset(_parts -> 'draws') d(resource bytea)
        UNION
        SELECT t.hash
        FROM jsonb_to_recordset(coalesce(_parts -> 'freezes', '[]') || coalesce(_parts -> 'releases', '[]'))
            g(run text, ticket bigint),
            LATERAL (SELECT hash FROM interlock.tickets WHERE run = g.run AND ticket = g.ticket OFFSET 0) t
        UNION
        SELECT hash FROM interlock.tickets WHERE run = ANY (_ended)
        ORDER BY 1);
    IF _hashes <> '{}' THEN
        INSERT INTO interlock.resources (hash) SELECT unnest(_hashes)
        ON CONFLICT (hash) DO UPDATE SET floor = 0 WHERE false;  -- locks the row, and writes no new version
    END IF;
    RETURN _hashes;
END $$;

CREATE FUNCTION interlock.mail_json(_id bigint, _run text, _body bytea) RETURNS json
    LANGUAGE sql STABLE
    RETURN json_build_array(_id, _run, CASE WHEN (length(_body) <= 256) THEN encode(_body, 'base64'::text) ELSE NULL::text END);

CREATE FUNCTION interlock.mark_dead(_worker bigint) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _row interlock.workers;
    _freed text[];
BEGIN
    UPDATE interlock.leases SET state = 'dead', runs = 0, calls = 0 WHERE incarnation = _worker;
    UPDATE interlock.workers SET dead = true WHERE incarnation = _worker RETURNING * INTO _row;
    DELETE FROM interlock.fences WHERE incarnation = _worker;
    WITH freed AS (
        UPDATE interlock.runs
        SET owner = NULL, crashed = true, queued = state = 'queued', ready_at = interlock.now()
        WHERE owner = _worker RETURNING id
    )
    SELECT array_agg(id) INTO _freed FROM freed;
    PERFORM interlock.open_lanes(_freed);
    IF NOT _row.listed THEN
        DELETE FROM interlock.leases WHERE incarnation = _worker;
        DELETE FROM interlock.workers WHERE incarnation = _worker;
    END IF;
    RETURN _row.name;
END $$;

CREATE FUNCTION interlock.now() RETURNS double precision
    LANGUAGE sql
    RETURN date_part('epoch'::text, clock_timestamp());

CREATE FUNCTION interlock.open_lanes(_runs text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO interlock.lanes (queue, queued, priority)
    SELECT DISTINCT r.queue, r.queued, r.priority
    FROM interlock.runs r
    WHERE r.id = ANY (_runs) AND NOT EXISTS (
        SELECT FROM interlock.lanes l
        WHERE (l.queue, l.queued, l.priority) = (r.queue, r.queued, r.priority) OFFSET 0)
    ORDER BY 1, 2, 3
    ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION interlock.paused(_kind text) RETURNS SETOF text
    LANGUAGE sql STABLE
    AS $$ SELECT name FROM interlock.pauses WHERE kind = _kind $$;

CREATE PROCEDURE interlock.pin_plans(VARIADIC functions regproc[])
    LANGUAGE plpgsql
    AS $$
DECLARE
    pinned regprocedure;
BEGIN
    FOREACH pinned IN ARRAY functions::oid[] LOOP
        EXECUTE format('ALTER FUNCTION %s SET plan_cache_mode = force_generic_plan SET jit = off
            SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off
            SET enable_mergejoin = off', pinned);
    END LOOP;
END $$;

CREATE FUNCTION interlock.post(_run text, _body bytea, _key bytea, _most_unread integer) RETURNS boolean
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
BEGIN
    PERFORM FROM interlock.runs WHERE id = _run AND NOT interlock.has_ended(state) FOR NO KEY UPDATE;
    IF EXISTS (SELECT FROM interlock.mail_keys WHERE run = _run AND key_hash = sha256(_key)) THEN
        RETURN true;
    ELSIF NOT FOUND THEN
        RETURN false;
    ELSIF (SELECT count(*) FROM interlock.inbox WHERE run = _run) >= _most_unread THEN
        RETURN NULL;
    END IF;
    INSERT INTO interlock.mail_keys SELECT _run, sha256(_key) WHERE _key IS NOT NULL;
    INSERT INTO interlock.inbox (run, body) VALUES (_run, _body);
    RETURN true;
END $$;

CREATE FUNCTION interlock.prune_leftovers(_keep_keys double precision, _keep_workers double precision, _limit integer) RETURNS void
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _now constant float8 := interlock.now();
    _idle bytea[];
BEGIN
    DELETE FROM interlock.keys WHERE key = ANY (ARRAY(
        SELECT key FROM interlock.keys WHERE orphaned_at <= _now - _keep_keys
        LIMIT _limit FOR UPDATE SKIP LOCKED));
    WITH gone AS (
        DELETE FROM interlock.leases WHERE state = 'dead' AND seen_at < _now - _keep_workers RETURNING incarnation)
    DELETE FROM interlock.workers WHERE incarnation = ANY (ARRAY(SELECT incarnation FROM gone));
    _idle := ARRAY(
        SELECT hash FROM interlock.resources r
        WHERE NOT EXISTS (SELECT FROM interlock.tickets WHERE hash = r.hash AND token > 0 OFFSET 0)
        LIMIT _limit FOR UPDATE SKIP LOCKED);
    DELETE FROM interlock.resources r
    WHERE hash = ANY (_idle)
      AND NOT EXISTS (SELECT FROM interlock.tickets WHERE hash = r.hash AND token > 0 OFFSET 0);
END $$;

CREATE FUNCTION interlock.prune_runs(_keep double precision, _limit integer) RETURNS integer
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _before constant float8 := interlock.now() - _keep;
BEGIN
    RETURN interlock.erase(ARRAY(
        SELECT id FROM interlock.runs WHERE ended_at <= _before ORDER BY ended_at LIMIT _limit
        FOR UPDATE SKIP LOCKED));
END $$;

CREATE FUNCTION interlock.pulse(_me bigint, _most_mail integer) RETURNS json
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _now constant float8 := interlock.now();
    _worker record;
BEGIN
    SELECT w.name, w.queues, w.offers, l.runs INTO _worker
    FROM interlock.workers w, interlock.leases l WHERE w.incarnation = _me AND l.incarnation = _me AND NOT w.dead;
    RETURN json_build_array(
        _now,
        (SELECT abs(_now - at) > 2 FROM interlock.sweeps WHERE one),
        EXISTS (SELECT FROM interlock.pauses WHERE kind = 'worker' AND name = _worker.name),
        ARRAY(SELECT * FROM interlock.paused('effect')),
        ARRAY(
            SELECT interlock.mail_json(i.id, i.run, i.body) FROM interlock.inbox i
            WHERE i.posted_at >= (SELECT inbox_floor FROM interlock.sweeps WHERE one)
              AND (SELECT owner FROM interlock.runs WHERE id = i.run) = _me
            ORDER BY i.id LIMIT _most_mail),
        (SELECT count(*) FROM interlock.leases l
         WHERE l.state = 'active' AND l.runs < _worker.runs AND l.seen_at + l.seconds >= _now AND (
             SELECT w.listed AND (w.queues = '{}' OR _worker.queues = '{}' OR w.queues && _worker.queues)
             FROM interlock.workers w WHERE w.incarnation = l.incarnation)),
        (SELECT min(l.runs) FROM interlock.leases l
         WHERE l.state = 'active' AND l.incarnation <> _me AND l.seen_at + l.seconds >= _now AND (
             SELECT w.listed AND w.queues = _worker.queues AND w.offers = _worker.offers
             FROM interlock.workers w WHERE w.incarnation = l.incarnation)));
END $$;

CREATE FUNCTION interlock.put_blobs(_blobs jsonb, _data bytea) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    -- Locking a blob that is already there stops a prune from deleting it under its new user.
    INSERT INTO interlock.blobs
    SELECT digest, substr(_data, at, size)
    FROM (SELECT DISTINCT ON (digest) *
          FROM jsonb_to_recordset(_blobs) b(digest text COLLATE "C", at int, size int) ORDER BY digest) b
    ON CONFLICT (digest) DO UPDATE SET body = excluded.body WHERE false;
    INSERT INTO interlock.blob_uses (run, digest, first_seq)
    SELECT * FROM jsonb_to_recordset(_blobs) b(run text, digest text, first_seq bigint)
    ON CONFLICT DO NOTHING;
END $$;

CREATE TABLE interlock.plans (
    name text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    document bytea NOT NULL,
    created_at double precision NOT NULL,
    author text NOT NULL,
    parent text,
    submitted boolean NOT NULL,
    reason bytea NOT NULL,
    number bigint NOT NULL
);

CREATE FUNCTION interlock.put_plan(_name text, _digest text, _document bytea, _author text, _parent text, _reason bytea) RETURNS SETOF interlock.plans
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM interlock.plans WHERE digest = _digest AND name = _name) THEN
        PERFORM pg_advisory_xact_lock(hashtext('interlock plans'), hashtext(_name));
        INSERT INTO interlock.plans (name, version, digest, document, created_at, author, parent, reason, submitted)
        SELECT _name, coalesce(max(version), 0) + 1, _digest, _document, interlock.now(), _author, _parent, _reason,
               false
        FROM interlock.plans WHERE name = _name
        ON CONFLICT (digest, name) DO NOTHING;
    END IF;
    UPDATE interlock.plans SET submitted = true
    WHERE digest = _digest AND name = _name AND _parent IS NULL AND NOT submitted;
    RETURN QUERY SELECT * FROM interlock.plans WHERE digest = _digest AND name = _name;
END $$;

CREATE FUNCTION interlock.reap() RETURNS SETOF text
    LANGUAGE plpgsql
    SET lock_timeout TO '250ms'
    AS $$
DECLARE
    _worker bigint;
BEGIN
    FOR _worker IN
        SELECT incarnation FROM interlock.leases WHERE state <> 'dead' AND seen_at + seconds < interlock.now()
        ORDER BY incarnation FOR UPDATE SKIP LOCKED
    LOOP
        BEGIN
            RETURN NEXT interlock.mark_dead(_worker);
        EXCEPTION WHEN lock_not_available THEN
            CONTINUE;
        END;
    END LOOP;
END $$;

CREATE FUNCTION interlock.refuse_batch(_me bigint, _runs jsonb, _written text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _run record;
BEGIN
    SELECT w.run, r.last_seq, r.owner IS NOT DISTINCT FROM _me AS mine INTO _run
    FROM jsonb_to_recordset(_runs) w(run text) LEFT JOIN interlock.runs r ON r.id = ANY (ARRAY[w.run])
    WHERE w.run <> ALL (coalesce(_written, '{}')) ORDER BY mine LIMIT 1;
    IF _run.mine THEN
        RAISE 'run %: its events do not follow event %', _run.run, _run.last_seq USING ERRCODE = 'IL002';
    END IF;
    RAISE 'run % is not this worker''s', _run.run USING ERRCODE = 'IL001';
END $$;

CREATE FUNCTION interlock.reply(_me bigint, _runs text[], _heirs json[], _most_mail integer) RETURNS json
    LANGUAGE plpgsql
    AS $$
DECLARE
    _mail json[];
    _unread bigint;
BEGIN
    SELECT array_agg(interlock.mail_json(i.id, i.run, i.body) ORDER BY i.id)
            FILTER (WHERE (SELECT owner FROM interlock.runs WHERE id = i.run) = _me),
        count(*)
    INTO _mail, _unread FROM interlock.inbox i WHERE i.run = ANY (_runs);
    _mail := coalesce(_mail[:_most_mail], '{}');
    IF _unread = 0 AND cardinality(_heirs) = 0 THEN
        RETURN NULL;
    END IF;
    RETURN json_build_array(_mail, _heirs, _unread > cardinality(_mail));
END $$;

CREATE FUNCTION interlock.short_reply(_reply json) RETURNS json
    LANGUAGE sql STABLE
    RETURN CASE WHEN (octet_length((_reply)::text) > 32768) THEN 'true'::json ELSE _reply END;

CREATE FUNCTION interlock.suits(_queues text[], _offers text[], _queue text, _needs text[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (((cardinality(_queues) = 0) OR (_queue = ANY (_queues))) AND (_needs <@ _offers));

CREATE FUNCTION interlock.sweep() RETURNS void
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    _now constant float8 := interlock.now();
    _settled constant float8 := _now - 0.5;
BEGIN
    PERFORM FROM interlock.sweeps WHERE one AND abs(_now - at) > 2 FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    UPDATE interlock.sweeps
    SET at = _now,
        inbox_floor = least(_settled, (SELECT posted_at FROM interlock.inbox ORDER BY posted_at LIMIT 1))
    WHERE one;

    WITH RECURSIVE heads AS (
        (SELECT queue, queued, priority, ready_at FROM interlock.runs
         WHERE ready_at IS NOT NULL ORDER BY 1, 2, 3, 4 LIMIT 1)
        UNION ALL
        SELECT following.* FROM heads h, LATERAL (
            SELECT queue, queued, priority, ready_at FROM interlock.runs
            WHERE ready_at IS NOT NULL AND (queue, queued, priority) > (h.queue, h.queued, h.priority)
            ORDER BY 1, 2, 3, 4 LIMIT 1) following
    )
    INSERT INTO interlock.lanes
    SELECT queue, queued, priority, least(ready_at, _settled), _now FROM heads
    ON CONFLICT (queue, queued, priority) DO UPDATE SET floor = excluded.floor, used_at = _now;

    DELETE FROM interlock.lanes WHERE used_at < _now - 600;
    UPDATE interlock.lanes SET floor = _settled WHERE used_at <> _now;
END $$;

CREATE FUNCTION interlock.tell_frozen(_hashes bytea[]) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    _runs text[];
    _holder record;
BEGIN
    FOR _holder IN
        SELECT f.* FROM unnest(_hashes) h, LATERAL (
            SELECT hash, token, run, task, count(*) OVER () AS units FROM interlock.tickets
            WHERE hash = h AND frozen AND slot IS NOT NULL ORDER BY token LIMIT 1) f
    LOOP
        CONTINUE WHEN _holder.units < (
            SELECT capacity FROM interlock.tickets WHERE hash = _holder.hash AND capacity > 0
            ORDER BY capacity LIMIT 1);
        WITH told AS (
            UPDATE interlock.tickets SET told = _holder.token
            WHERE hash = _holder.hash AND token > 0 AND token > _holder.token AND slot IS NULL
              AND told IS DISTINCT FROM _holder.token
            RETURNING run, ticket, place
        ), posted AS (
            -- `task` is stored as a JSON string.
            INSERT INTO interlock.inbox (run, body)
            SELECT run, convert_to(format('{"type":"frozen","ticket":%s,"index":%s,"run":%s,"task":',
                ticket, place, to_json(_holder.run)), 'UTF8') || _holder.task || '}'::bytea
            FROM told RETURNING run
        )
        SELECT _runs || array_agg(run) INTO _runs FROM posted;
    END LOOP;
    RETURN _runs;
END $$;

CREATE FUNCTION interlock.texts(_list jsonb) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT
    RETURN ARRAY(SELECT jsonb_array_elements_text(_list) AS jsonb_array_elements_text);

CREATE FUNCTION interlock.write_parts(_parts jsonb, _data bytea, _now double precision) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF _parts ? 'consumed' THEN
        DELETE FROM interlock.inbox i
        USING jsonb_to_recordset(_parts -> 'consumed') c(run text, id bigint),
            LATERAL (SELECT ctid FROM interlock.inbox WHERE run = c.run AND id = c.id OFFSET 0) mail
        WHERE i.ctid = mail.ctid;
    END IF;
    IF _parts ? 'asks' THEN
        INSERT INTO interlock.requests (id, kind, run, task, body, created_at, expires_at)
        SELECT id, kind, run, task, substr(_data, at, size), _now, expires_at
        FROM jsonb_to_recordset(_parts -> 'asks')
            a(id text, kind text, run text, task bytea, at int, size int, expires_at float8);
    END IF;
    IF _parts ? 'withdrawals' THEN
        UPDATE interlock.requests q SET state = 'withdrawn'
        FROM jsonb_to_recordset(_parts -> 'withdrawals') w(run text, id text)
        WHERE q.id = ANY (ARRAY[w.id]) AND q.run IS NOT DISTINCT FROM w.run
          AND q.state IS NOT DISTINCT FROM 'open';
    END IF;
    IF _parts ? 'notices' THEN
        INSERT INTO interlock.outbox (due_at, body)
        SELECT _now, substr(_data, at, size) FROM jsonb_to_recordset(_parts -> 'notices') n(at int, size int);
    END IF;
    IF _parts ? 'parked' THEN
        PERFORM interlock.open_lanes(interlock.texts(_parts -> 'parked'));
    END IF;
END $$;

CREATE TABLE interlock.blob_uses (
    first_seq bigint NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE interlock.blobs (
    digest text NOT NULL COLLATE pg_catalog."C",
    body bytea NOT NULL
);
ALTER TABLE ONLY interlock.blobs ALTER COLUMN body SET COMPRESSION lz4;

CREATE TABLE interlock.chunks (
    first_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C",
    body bytea NOT NULL
);
ALTER TABLE ONLY interlock.chunks ALTER COLUMN body SET COMPRESSION lz4;

CREATE TABLE interlock.fences (
    incarnation bigint NOT NULL,
    lap bigint DEFAULT 0 NOT NULL,
    number bigint DEFAULT 0 NOT NULL,
    reply json
)
WITH (fillfactor='20');
ALTER TABLE ONLY interlock.fences ALTER COLUMN reply SET COMPRESSION lz4;

CREATE TABLE interlock.inbox (
    id bigint NOT NULL,
    posted_at double precision DEFAULT interlock.now() NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C",
    body bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', vacuum_truncate=off);

ALTER TABLE interlock.inbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME interlock.inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE interlock.keys (
    key text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    orphaned_at double precision
);

CREATE TABLE interlock.lanes (
    queue text NOT NULL COLLATE pg_catalog."C",
    queued boolean NOT NULL,
    priority integer NOT NULL,
    floor double precision DEFAULT 0 NOT NULL,
    used_at double precision DEFAULT interlock.now() NOT NULL
)
WITH (fillfactor='50');

CREATE TABLE interlock.leases (
    incarnation bigint NOT NULL,
    seconds double precision NOT NULL,
    seen_at double precision NOT NULL,
    state text DEFAULT 'active'::text NOT NULL,
    runs integer DEFAULT 0 NOT NULL,
    calls integer DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');

CREATE TABLE interlock.mail_keys (
    run text NOT NULL COLLATE pg_catalog."C",
    key_hash bytea NOT NULL
);

CREATE TABLE interlock.migrations (
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE interlock.outbox (
    id bigint NOT NULL,
    due_at double precision NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    body bytea NOT NULL
);

ALTER TABLE interlock.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME interlock.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE interlock.pauses (
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C"
);

ALTER TABLE interlock.plans ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME interlock.plans_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE interlock.requests (
    number bigint NOT NULL,
    created_at double precision NOT NULL,
    expires_at double precision,
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C",
    task bytea NOT NULL,
    body bytea NOT NULL,
    state text DEFAULT 'open'::text NOT NULL,
    answer bytea
);

ALTER TABLE interlock.requests ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME interlock.requests_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE interlock.resources (
    hash bytea NOT NULL,
    floor bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='70', vacuum_truncate=off);

CREATE TABLE interlock.runs (
    number bigint NOT NULL,
    created_at double precision NOT NULL,
    updated_at double precision NOT NULL,
    ended_at double precision,
    owner bigint,
    ready_at double precision,
    wake_at double precision,
    last_seq bigint NOT NULL,
    turns bigint DEFAULT 0 NOT NULL,
    tokens bigint DEFAULT 0 NOT NULL,
    usd double precision DEFAULT 0 NOT NULL,
    version integer NOT NULL,
    priority integer NOT NULL,
    queued boolean NOT NULL,
    crashed boolean DEFAULT false NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    plan text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL,
    queue text NOT NULL COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    started_by text NOT NULL,
    needs text[] NOT NULL,
    state text DEFAULT 'queued'::text NOT NULL,
    status text,
    reason bytea DEFAULT '\x6e756c6c'::bytea NOT NULL,
    waiting bytea DEFAULT '\x5b5d'::bytea NOT NULL
)
WITH (fillfactor='80', autovacuum_vacuum_scale_factor='0.02');

ALTER TABLE interlock.runs ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME interlock.runs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE interlock.sweeps (
    one boolean NOT NULL,
    at double precision NOT NULL,
    inbox_floor double precision NOT NULL
);

CREATE SEQUENCE interlock.ticket_tokens
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE interlock.tickets (
    ticket bigint NOT NULL,
    token bigint NOT NULL,
    told bigint,
    since double precision NOT NULL,
    place integer NOT NULL,
    capacity integer NOT NULL,
    slot integer,
    frozen boolean DEFAULT false NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C",
    hash bytea NOT NULL,
    resource bytea NOT NULL,
    task bytea NOT NULL
)
WITH (fillfactor='70', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', vacuum_truncate=off);

CREATE TABLE interlock.tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    secret_hash text NOT NULL COLLATE pg_catalog."C",
    roles text[] NOT NULL,
    created_at double precision NOT NULL
);

CREATE TABLE interlock.tools (
    name text NOT NULL COLLATE pg_catalog."C",
    description bytea NOT NULL
);

ALTER TABLE interlock.workers ALTER COLUMN incarnation ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME interlock.workers_incarnation_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

INSERT INTO interlock.blob_uses VALUES (2, '06haqoatp6gpfb2jhfeostli', 'sha256:10a0cb711be20b3b7e9f5609de71200625c1ef5adeefb9bd44f1b04364cbea3c');

INSERT INTO interlock.blobs VALUES ('sha256:10a0cb711be20b3b7e9f5609de71200625c1ef5adeefb9bd44f1b04364cbea3c', '\x227465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b207465612c20636166c3a93b2022');

INSERT INTO interlock.chunks VALUES (1, 1, '06haqoartpptceqgsgolfpq0', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f6172747070746365716773676f6c66707130222c22706c616e223a2273616c65222c22646967657374223a227368613235363a33376638356234643262346337323135383631336139323735333565326462383362326636393931306233666262663432363532663633366534353136383332222c22696e707574223a7b226f72646572223a22617070726f766564222c2263656e7473223a353030307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c227175657565223a226e69676874222c226b6579223a22617070726f766564222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c22736571223a312c226174223a313739383230353136382e3632323132362c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 5, '06haqoartpptceqgsgolfpq0', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a312c22736571223a322c226174223a313739383230353136382e3633313337332c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136382e3633313337332c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2272657365727665222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a22617070726f766564227d2c227265736f7572636573223a5b2273746f636b2f617070726f766564225d2c22736571223a342c226174223a313739383230353136382e3633313337332c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2272657365727665222c227265736f7572636573223a5b2273746f636b2f617070726f766564225d2c2263617061636974696573223a5b315d2c22736571223a352c226174223a313739383230353136382e3633313337332c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (6, 7, '06haqoartpptceqgsgolfpq0', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2272657365727665222c227469636b6574223a352c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a312c22736571223a362c226174223a313739383230353136382e3636313134382c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2272657365727665222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232382e3636313134382c2266656e63696e675f746f6b656e223a312c22736571223a372c226174223a313739383230353136382e3636313134382c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoartpptceqgsgolfpq0', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2272657365727665222c226f7574707574223a227265736572766564222c22736571223a382c226174223a313739383230353136382e3636333630372c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2272657365727665222c227469636b6574223a352c22736571223a392c226174223a313739383230353136382e3636333630372c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22706179222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b226f72646572223a22617070726f766564222c2263656e7473223a353030307d2c227265736f7572636573223a5b226f726465722f617070726f766564225d2c22736571223a31302c226174223a313739383230353136382e3636333630372c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a22706179222c2272657175657374223a2230366861716f6172747070746365716773676f6c667071302d3131222c22646967657374223a227368613235363a36326231353633613661663839626164343166633133613531626335663039636238663338383466343233616464656132656135646637353832393936326334222c22657870697265735f6174223a323131333536353136382e3636333630372c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b226f72646572223a22617070726f766564222c2263656e7473223a353030307d2c227265736f7572636573223a5b226f726465722f617070726f766564225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a31312c226174223a313739383230353136382e3636333630372c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (12, 13, '06haqoartpptceqgsgolfpq0', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22636f6d6d616e64222c22696e6361726e6174696f6e223a332c22736571223a31322c226174223a313739383230353136382e3836313033332c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f64656369646564222c227461736b223a22706179222c2272657175657374223a2230366861716f6172747070746365716773676f6c667071302d3131222c22646967657374223a227368613235363a36326231353633613661663839626164343166633133613531626335663039636238663338383466343233616464656132656135646637353832393936326334222c2276657264696374223a22617070726f766564222c226279223a2273686f702d6d616e61676572222c22736571223a31332c226174223a313739383230353136382e3836313132342c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoat0dp4sb1mlmfvqi60', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f6174306470347362316d6c6d667671693630222c22706c616e223a22636f6c6c656374696f6e222c22646967657374223a227368613235363a35393637393736373461623235633836633566626332663035343935323765666466663266323634346266396139333563336636323732666164366535373339222c22696e707574223a7b226f72646572223a227369676e616c6c6564222c2263656e7473223a3530307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c227175657565223a226e69676874222c226b6579223a227369676e616c6c6564222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a6e756c6c7d2c22736571223a312c226174223a313739383230353136382e3839393333342c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 3, '06haqoat0dp4sb1mlmfvqi60', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22636f6d6d616e64222c22696e6361726e6174696f6e223a342c22736571223a322c226174223a313739383230353136382e3939363230312c2276657273696f6e223a317d0a7b2274797065223a227369676e616c5f7265636569766564222c227461736b223a22222c226e616d65223a227265616479222c2276616c7565223a6e756c6c2c226279223a2273686f702d6d616e61676572222c22736571223a332c226174223a313739383230353136382e3939363238322c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoatd1q2qr5k0ui51jn1', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f6174643171327172356b30756935316a6e31222c22706c616e223a2273616c65222c22646967657374223a227368613235363a33376638356234643262346337323135383631336139323735333565326462383362326636393931306233666262663432363532663633366534353136383332222c22696e707574223a7b226f72646572223a2266696e6973686564222c2263656e7473223a3530307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a2266696e6973686564222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c22736571223a312c226174223a313739383230353136392e3030303932312c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 5, '06haqoatd1q2qr5k0ui51jn1', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e30303138392c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e30303138392c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2272657365727665222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a2266696e6973686564227d2c227265736f7572636573223a5b2273746f636b2f66696e6973686564225d2c22736571223a342c226174223a313739383230353136392e30303138392c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2272657365727665222c227265736f7572636573223a5b2273746f636b2f66696e6973686564225d2c2263617061636974696573223a5b315d2c22736571223a352c226174223a313739383230353136392e30303138392c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (6, 7, '06haqoatd1q2qr5k0ui51jn1', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2272657365727665222c227469636b6574223a352c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a322c22736571223a362c226174223a313739383230353136392e3031323232352c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2272657365727665222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232392e3031323232352c2266656e63696e675f746f6b656e223a322c22736571223a372c226174223a313739383230353136392e3031323232352c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoatd1q2qr5k0ui51jn1', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2272657365727665222c226f7574707574223a227265736572766564222c22736571223a382c226174223a313739383230353136392e3031333930312c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2272657365727665222c227469636b6574223a352c22736571223a392c226174223a313739383230353136392e3031333930312c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22706179222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a3530302c226f72646572223a2266696e6973686564227d2c227265736f7572636573223a5b226f726465722f66696e6973686564225d2c22736571223a31302c226174223a313739383230353136392e3031333930312c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a22706179222c227265736f7572636573223a5b226f726465722f66696e6973686564225d2c2263617061636974696573223a5b315d2c22736571223a31312c226174223a313739383230353136392e3031333930312c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (12, 14, '06haqoatd1q2qr5k0ui51jn1', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a22706179222c227469636b6574223a31312c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a332c22736571223a31322c226174223a313739383230353136392e3031363935342c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f64656369646564222c227461736b223a22706179222c2272657175657374223a22222c22646967657374223a227368613235363a31666634356233396331353561613162316561366535663036656361636166366463626164616530393539643937323531356561623939376333613062373666222c2276657264696374223a22617070726f766564222c226279223a2272756c653a736d616c6c222c22736571223a31332c226174223a313739383230353136392e3031363935342c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a22706179222c22617474656d7074223a312c22656666656374223a226465737472756374697665222c22646561646c696e65223a313739383230353232392e3031363935342c2266656e63696e675f746f6b656e223a332c22736571223a31342c226174223a313739383230353136392e3031363935342c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (15, 18, '06haqoatd1q2qr5k0ui51jn1', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a22706179222c226f7574707574223a2263686172676564222c22736571223a31352c226174223a313739383230353136392e3031383431342c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a22706179222c227469636b6574223a31312c22736571223a31362c226174223a313739383230353136392e3031383431342c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2273686970222c22746f6f6c223a2273686970222c22656666656374223a226964656d706f74656e74222c2261726773223a7b226f72646572223a2266696e6973686564227d2c227265736f7572636573223a5b2270617263656c2f66696e6973686564225d2c22736571223a31372c226174223a313739383230353136392e3031383431342c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2273686970222c227265736f7572636573223a5b2270617263656c2f66696e6973686564225d2c2263617061636974696573223a5b315d2c22736571223a31382c226174223a313739383230353136392e3031383431342c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (19, 20, '06haqoatd1q2qr5k0ui51jn1', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2273686970222c227469636b6574223a31382c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a342c22736571223a31392c226174223a313739383230353136392e3032303130342c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2273686970222c22617474656d7074223a312c22656666656374223a226964656d706f74656e74222c22646561646c696e65223a313739383230353137392e3032303130342c2266656e63696e675f746f6b656e223a342c22736571223a32302c226174223a313739383230353136392e3032303130342c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (21, 24, '06haqoatd1q2qr5k0ui51jn1', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2273686970222c226f7574707574223a2273686970706564222c22736571223a32312c226174223a313739383230353136392e3032313133392c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2273686970222c227469636b6574223a31382c22736571223a32322c226174223a313739383230353136392e3032313133392c2276657273696f6e223a317d0a7b2274797065223a22706c616e5f656e646564222c227461736b223a22222c227374617465223a22737563636565646564222c226f7574707574223a2273686970706564222c22736571223a32332c226174223a313739383230353136392e3032313133392c2276657273696f6e223a317d0a7b2274797065223a2272756e5f656e646564222c227461736b223a22222c227374617465223a22737563636565646564222c226f7574707574223a2273686970706564222c22736571223a32342c226174223a313739383230353136392e3032313133392c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoatfusfa4mteq01v1gt', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f61746675736661346d746571303176316774222c22706c616e223a2273616c65222c22646967657374223a227368613235363a33376638356234643262346337323135383631336139323735333565326462383362326636393931306233666262663432363532663633366534353136383332222c22696e707574223a7b226f72646572223a22626c6f636b6564222c2263656e7473223a3530307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a22626c6f636b6564222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c22736571223a312c226174223a313739383230353136392e3032333737362c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 5, '06haqoatfusfa4mteq01v1gt', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e3032343737322c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e3032343737322c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2272657365727665222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a22626c6f636b6564227d2c227265736f7572636573223a5b2273746f636b2f626c6f636b6564225d2c22736571223a342c226174223a313739383230353136392e3032343737322c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2272657365727665222c227265736f7572636573223a5b2273746f636b2f626c6f636b6564225d2c2263617061636974696573223a5b315d2c22736571223a352c226174223a313739383230353136392e3032343737322c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (6, 7, '06haqoatfusfa4mteq01v1gt', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2272657365727665222c227469636b6574223a352c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a352c22736571223a362c226174223a313739383230353136392e3032363835352c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2272657365727665222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232392e3032363835352c2266656e63696e675f746f6b656e223a352c22736571223a372c226174223a313739383230353136392e3032363835352c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoatfusfa4mteq01v1gt', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2272657365727665222c226f7574707574223a227265736572766564222c22736571223a382c226174223a313739383230353136392e3032373930322c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2272657365727665222c227469636b6574223a352c22736571223a392c226174223a313739383230353136392e3032373930322c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22706179222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a3530302c226f72646572223a22626c6f636b6564227d2c227265736f7572636573223a5b226f726465722f626c6f636b6564225d2c22736571223a31302c226174223a313739383230353136392e3032373930322c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a22706179222c227265736f7572636573223a5b226f726465722f626c6f636b6564225d2c2263617061636974696573223a5b315d2c22736571223a31312c226174223a313739383230353136392e3032373930322c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (12, 14, '06haqoatfusfa4mteq01v1gt', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a22706179222c227469636b6574223a31312c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a362c22736571223a31322c226174223a313739383230353136392e3032393739332c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f64656369646564222c227461736b223a22706179222c2272657175657374223a22222c22646967657374223a227368613235363a30633332633635356263623764666361363238653465333935316535646534353538633762656135613762333134656437356564363232303964303634316332222c2276657264696374223a22617070726f766564222c226279223a2272756c653a736d616c6c222c22736571223a31332c226174223a313739383230353136392e3032393739332c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a22706179222c22617474656d7074223a312c22656666656374223a226465737472756374697665222c22646561646c696e65223a313739383230353232392e3032393739332c2266656e63696e675f746f6b656e223a362c22736571223a31342c226174223a313739383230353136392e3032393739332c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (15, 18, '06haqoatfusfa4mteq01v1gt', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a22706179222c226f7574707574223a2263686172676564222c22736571223a31352c226174223a313739383230353136392e3033303932382c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a22706179222c227469636b6574223a31312c22736571223a31362c226174223a313739383230353136392e3033303932382c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2273686970222c22746f6f6c223a2273686970222c22656666656374223a226964656d706f74656e74222c2261726773223a7b226f72646572223a22626c6f636b6564227d2c227265736f7572636573223a5b2270617263656c2f626c6f636b6564225d2c22736571223a31372c226174223a313739383230353136392e3033303932382c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2273686970222c227265736f7572636573223a5b2270617263656c2f626c6f636b6564225d2c2263617061636974696573223a5b315d2c22736571223a31382c226174223a313739383230353136392e3033303932382c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (19, 20, '06haqoatfusfa4mteq01v1gt', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2273686970222c227469636b6574223a31382c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a372c22736571223a31392c226174223a313739383230353136392e3033323531372c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2273686970222c22617474656d7074223a312c22656666656374223a226964656d706f74656e74222c22646561646c696e65223a313739383230353137392e3033323531372c2266656e63696e675f746f6b656e223a372c22736571223a32302c226174223a313739383230353136392e3033323531372c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (21, 23, '06haqoatfusfa4mteq01v1gt', '\x7b2274797065223a22617474656d70745f6661696c6564222c227461736b223a2273686970222c22617474656d7074223a312c22656e64696e67223a22626c6f636b6564222c226572726f72223a227468652061646472657373206973206d697373696e67222c22686f6c645f756e74696c223a302e302c22736571223a32312c226174223a313739383230353136392e3033333536352c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2273686970222c227469636b6574223a31382c22736571223a32322c226174223a313739383230353136392e3033333536352c2276657273696f6e223a317d0a7b2274797065223a227461736b5f626c6f636b6564222c227461736b223a2273686970222c226c6162656c223a22626c6f636b6564222c22726561736f6e223a227468652061646472657373206973206d697373696e67222c22736571223a32332c226174223a313739383230353136392e3033333536352c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 5, '06haqoathueu4fgeebnq390p', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e3034303038362c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e3034303038362c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2272657365727665222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a22756e6b6e6f776e227d2c227265736f7572636573223a5b2273746f636b2f756e6b6e6f776e225d2c22736571223a342c226174223a313739383230353136392e3034303038362c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2272657365727665222c227265736f7572636573223a5b2273746f636b2f756e6b6e6f776e225d2c2263617061636974696573223a5b315d2c22736571223a352c226174223a313739383230353136392e3034303038362c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (6, 7, '06haqoathueu4fgeebnq390p', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2272657365727665222c227469636b6574223a352c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a382c22736571223a362c226174223a313739383230353136392e3034323239372c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2272657365727665222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232392e3034323239372c2266656e63696e675f746f6b656e223a382c22736571223a372c226174223a313739383230353136392e3034323239372c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoathueu4fgeebnq390p', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2272657365727665222c226f7574707574223a227265736572766564222c22736571223a382c226174223a313739383230353136392e3034333532352c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2272657365727665222c227469636b6574223a352c22736571223a392c226174223a313739383230353136392e3034333532352c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22706179222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a3530302c226f72646572223a22756e6b6e6f776e227d2c227265736f7572636573223a5b226f726465722f756e6b6e6f776e225d2c22736571223a31302c226174223a313739383230353136392e3034333532352c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a22706179222c227265736f7572636573223a5b226f726465722f756e6b6e6f776e225d2c2263617061636974696573223a5b315d2c22736571223a31312c226174223a313739383230353136392e3034333532352c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (12, 14, '06haqoathueu4fgeebnq390p', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a22706179222c227469636b6574223a31312c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a392c22736571223a31322c226174223a313739383230353136392e3034353531332c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f64656369646564222c227461736b223a22706179222c2272657175657374223a22222c22646967657374223a227368613235363a34643834623262323636353833363637386665303238626632393434323334386135633930346365343061353232353064323734383039363564333430623230222c2276657264696374223a22617070726f766564222c226279223a2272756c653a736d616c6c222c22736571223a31332c226174223a313739383230353136392e3034353531332c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a22706179222c22617474656d7074223a312c22656666656374223a226465737472756374697665222c22646561646c696e65223a313739383230353232392e3034353531332c2266656e63696e675f746f6b656e223a392c22736571223a31342c226174223a313739383230353136392e3034353531332c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (15, 16, '06haqoathueu4fgeebnq390p', '\x7b2274797065223a226f7574636f6d655f756e6b6e6f776e222c227461736b223a22706179222c22617474656d7074223a312c22656e64696e67223a226572726f72222c2272657175657374223a2230366861716f6174687565753466676565626e71333930702d3135222c226964656d706f74656e63795f6b6579223a2261623734356437303731633532333538346439643736373532303633613765666630613463646266222c22736574746c655f6166746572223a313739383230353232392e3034353531332c226572726f72223a22436f6e6e656374696f6e52657365744572726f723a20746865207265706c7920776173206c6f7374222c227469636b6574223a31312c22736571223a31352c226174223a313739383230353136392e3034363639392c2276657273696f6e223a317d0a7b2274797065223a227461736b5f77616974696e67222c227461736b223a22706179222c226f6e223a227265736f6c7574696f6e222c22726561736f6e223a22617474656d70742031206d6179206f72206d6179206e6f742068617665206170706c6965642028436f6e6e656374696f6e52657365744572726f723a20746865207265706c7920776173206c6f737429222c22736571223a31362c226174223a313739383230353136392e3034363639392c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 5, '06haqoatjpreeclf4dcg14ua', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e3035353235312c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e3035353235312c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2272657365727665222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a2277616974696e67227d2c227265736f7572636573223a5b2273746f636b2f77616974696e67225d2c22736571223a342c226174223a313739383230353136392e3035353235312c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2272657365727665222c227265736f7572636573223a5b2273746f636b2f77616974696e67225d2c2263617061636974696573223a5b315d2c22736571223a352c226174223a313739383230353136392e3035353235312c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (6, 7, '06haqoatjpreeclf4dcg14ua', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2272657365727665222c227469636b6574223a352c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a31302c22736571223a362c226174223a313739383230353136392e3035373433392c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2272657365727665222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232392e3035373433392c2266656e63696e675f746f6b656e223a31302c22736571223a372c226174223a313739383230353136392e3035373433392c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoatjpreeclf4dcg14ua', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2272657365727665222c226f7574707574223a227265736572766564222c22736571223a382c226174223a313739383230353136392e3035383533312c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2272657365727665222c227469636b6574223a352c22736571223a392c226174223a313739383230353136392e3035383533312c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22706179222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a2277616974696e67227d2c227265736f7572636573223a5b226f726465722f77616974696e67225d2c22736571223a31302c226174223a313739383230353136392e3035383533312c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a22706179222c2272657175657374223a2230366861716f61746a70726565636c6634646367313475612d3131222c22646967657374223a227368613235363a61363932626531303032623363626435643836633638656365333036636638313030326165356439373838663635613664663437356531343139613066626264222c22657870697265735f6174223a323131333536353136392e3035383533312c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a2277616974696e67227d2c227265736f7572636573223a5b226f726465722f77616974696e67225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a31312c226174223a313739383230353136392e3035383533312c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoathueu4fgeebnq390p', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f6174687565753466676565626e7133393070222c22706c616e223a2273616c65222c22646967657374223a227368613235363a33376638356234643262346337323135383631336139323735333565326462383362326636393931306233666262663432363532663633366534353136383332222c22696e707574223a7b226f72646572223a22756e6b6e6f776e222c2263656e7473223a3530307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a22756e6b6e6f776e222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c22736571223a312c226174223a313739383230353136392e3033393036352c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoatjpreeclf4dcg14ua', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f61746a70726565636c663464636731347561222c22706c616e223a2273616c65222c22646967657374223a227368613235363a33376638356234643262346337323135383631336139323735333565326462383362326636393931306233666262663432363532663633366534353136383332222c22696e707574223a7b226f72646572223a2277616974696e67222c2263656e7473223a353030307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a2277616974696e67222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c22736571223a312c226174223a313739383230353136392e3035343331322c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoatlir1fq3vc6ougb6q', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f61746c6972316671337663366f7567623671222c22706c616e223a2273616c65222c22646967657374223a227368613235363a33376638356234643262346337323135383631336139323735333565326462383362326636393931306233666262663432363532663633366534353136383332222c22696e707574223a7b226f72646572223a2263616e63656c6c6564222c2263656e7473223a353030307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a2263616e63656c6c6564222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c22736571223a312c226174223a313739383230353136392e30363832332c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoatnart5ugr8oer2fhv', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f61746e61727435756772386f657232666876222c22706c616e223a2273616c65222c22646967657374223a227368613235363a33376638356234643262346337323135383631336139323735333565326462383362326636393931306233666262663432363532663633366534353136383332222c22696e707574223a7b226f72646572223a227265706c616e6e6564222c2263656e7473223a353030307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a227265706c616e6e6564222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c22736571223a312c226174223a313739383230353136392e30383237342c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 5, '06haqoatlir1fq3vc6ougb6q', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e3037313035382c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e3037313035382c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2272657365727665222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a2263616e63656c6c6564227d2c227265736f7572636573223a5b2273746f636b2f63616e63656c6c6564225d2c22736571223a342c226174223a313739383230353136392e3037313035382c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2272657365727665222c227265736f7572636573223a5b2273746f636b2f63616e63656c6c6564225d2c2263617061636974696573223a5b315d2c22736571223a352c226174223a313739383230353136392e3037313035382c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (6, 7, '06haqoatlir1fq3vc6ougb6q', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2272657365727665222c227469636b6574223a352c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a31312c22736571223a362c226174223a313739383230353136392e3037333236352c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2272657365727665222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232392e3037333236352c2266656e63696e675f746f6b656e223a31312c22736571223a372c226174223a313739383230353136392e3037333236352c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoatlir1fq3vc6ougb6q', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2272657365727665222c226f7574707574223a227265736572766564222c22736571223a382c226174223a313739383230353136392e3037343432362c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2272657365727665222c227469636b6574223a352c22736571223a392c226174223a313739383230353136392e3037343432362c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22706179222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a2263616e63656c6c6564227d2c227265736f7572636573223a5b226f726465722f63616e63656c6c6564225d2c22736571223a31302c226174223a313739383230353136392e3037343432362c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a22706179222c2272657175657374223a2230366861716f61746c6972316671337663366f75676236712d3131222c22646967657374223a227368613235363a65353330356637343233663262316131386539326535343466653431333135303237316262636530306338653930376436623366666434646266303836316333222c22657870697265735f6174223a323131333536353136392e3037343432362c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a2263616e63656c6c6564227d2c227265736f7572636573223a5b226f726465722f63616e63656c6c6564225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a31312c226174223a313739383230353136392e3037343432362c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 5, '06haqoatnart5ugr8oer2fhv', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e3038353436362c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e3038353436362c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2272657365727665222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a227265706c616e6e6564227d2c227265736f7572636573223a5b2273746f636b2f7265706c616e6e6564225d2c22736571223a342c226174223a313739383230353136392e3038353436362c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2272657365727665222c227265736f7572636573223a5b2273746f636b2f7265706c616e6e6564225d2c2263617061636974696573223a5b315d2c22736571223a352c226174223a313739383230353136392e3038353436362c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (6, 7, '06haqoatnart5ugr8oer2fhv', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2272657365727665222c227469636b6574223a352c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a31322c22736571223a362c226174223a313739383230353136392e3038373534352c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2272657365727665222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232392e3038373534352c2266656e63696e675f746f6b656e223a31322c22736571223a372c226174223a313739383230353136392e3038373534352c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoatnart5ugr8oer2fhv', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2272657365727665222c226f7574707574223a227265736572766564222c22736571223a382c226174223a313739383230353136392e3038393935392c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2272657365727665222c227469636b6574223a352c22736571223a392c226174223a313739383230353136392e3038393935392c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22706179222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a227265706c616e6e6564227d2c227265736f7572636573223a5b226f726465722f7265706c616e6e6564225d2c22736571223a31302c226174223a313739383230353136392e3038393935392c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a22706179222c2272657175657374223a2230366861716f61746e61727435756772386f6572326668762d3131222c22646967657374223a227368613235363a34343032613338363531363739353164626331613566626233313835396538643961396532633361643235333065346137636630373962663833616636366563222c22657870697265735f6174223a323131333536353136392e3038393935392c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a227265706c616e6e6564227d2c227265736f7572636573223a5b226f726465722f7265706c616e6e6564225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a31312c226174223a313739383230353136392e3038393935392c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoatp6gpfb2jhfeostli', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f6174703667706662326a6866656f73746c69222c22706c616e223a22636f6c6c656374696f6e222c22646967657374223a227368613235363a35393637393736373461623235633836633566626332663035343935323765666466663266323634346266396139333563336636323732666164366535373339222c22696e707574223a7b226f72646572223a226c61726765222c2263656e7473223a3530307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a226c61726765222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a6e756c6c7d2c22736571223a312c226174223a313739383230353136392e3039373732342c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 8, '06haqoatp6gpfb2jhfeostli', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e3130303339362c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e3130303339362c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22676f6f6473222c22746f6f6c223a22636174616c6f677565222c22656666656374223a22726561645f6f6e6c79222c22736571223a342c226174223a313739383230353136392e3130303339362c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a22676f6f6473222c22617474656d7074223a312c22656666656374223a22726561645f6f6e6c79222c22646561646c696e65223a313739383230353232392e3130303339362c22736571223a352c226174223a313739383230353136392e3130303339362c2276657273696f6e223a317d0a405b7b2274797065223a227461736b5f737563636565646564222c227461736b223a22676f6f6473222c22736571223a362c226174223a313739383230353136392e3130303838362c2276657273696f6e223a317d2c7b226f7574707574223a227368613235363a31306130636237313162653230623362376539663536303964653731323030363235633165663561646565666239626434346631623034333634636265613363227d5d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a2263616c6c6564222c22736571223a372c226174223a313739383230353136392e3130303838362c2276657273696f6e223a317d0a7b2274797065223a227461736b5f77616974696e67222c227461736b223a2263616c6c6564222c226f6e223a227369676e616c222c22726561736f6e223a22697420776169747320666f7220746865207369676e616c205c2272656164795c22222c22736571223a382c226174223a313739383230353136392e3130303838362c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoatqg0n6ahofnpnj4gm', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f61747167306e3661686f666e706e6a34676d222c22706c616e223a2263686174222c22646967657374223a227368613235363a32363539666436366464373131303437643363343066323365356232643633383138616339653637333537393732393939303462663538343732396262323731222c22696e707574223a7b226f72646572223a2274616c6b696e67222c2263656e7473223a3530307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a2274616c6b696e67222c22776f7273745f63617365223a7b2263616c6c73223a3135392c227475726e73223a6e756c6c2c22746f6b656e73223a3130303030302c22757364223a6e756c6c2c227365636f6e6473223a313831373031302e307d2c22736571223a312c226174223a313739383230353136392e3130383331362c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (2, 7, '06haqoatqg0n6ahofnpnj4gm', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e3130393131322c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e3130393131322c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a2273656c6c222c2276616c7565223a7b2273797374656d223a6e756c6c2c2270726f6d7074223a2253656c6c207465612e222c22746f6f6c73223a5b7b226e616d65223a2272657365727665222c226465736372697074696f6e223a22222c22696e707574223a7b2270726f70657274696573223a7b226f72646572223a7b2274797065223a22737472696e67227d7d2c227265717569726564223a5b226f72646572225d2c2274797065223a226f626a656374222c226164646974696f6e616c50726f70657274696573223a66616c73657d7d2c7b226e616d65223a22636861726765222c226465736372697074696f6e223a22222c22696e707574223a7b2270726f70657274696573223a7b226f72646572223a7b2274797065223a22737472696e67227d2c2263656e7473223a7b2274797065223a22696e7465676572227d7d2c227265717569726564223a5b226f72646572222c2263656e7473225d2c2274797065223a226f626a656374222c226164646974696f6e616c50726f70657274696573223a66616c73657d7d5d2c226f7574707574223a6e756c6c2c226669786564223a7b7d7d2c22736571223a342c226174223a313739383230353136392e3130393131322c2276657273696f6e223a317d0a7b2274797065223a227461736b5f737061776e6564222c227461736b223a2273656c6c2f6d6f64656c5b315d222c22706172656e74223a2273656c6c222c226e616d65223a226d6f64656c5b315d222c22726f6c65223a226d6f64656c222c22746f6f6c223a226d6f64656c3a64656661756c74222c22736571223a352c226174223a313739383230353136392e3130393131322c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2273656c6c2f6d6f64656c5b315d222c22746f6f6c223a226d6f64656c3a64656661756c74222c22656666656374223a22726561645f6f6e6c79222c2261726773223a7b226d65737361676573223a5b7b22726f6c65223a2275736572222c2274657874223a2253656c6c207465612e227d5d2c22696e7075745f746f6b656e73223a313230397d2c22736571223a362c226174223a313739383230353136392e3130393131322c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2273656c6c2f6d6f64656c5b315d222c22617474656d7074223a312c22656666656374223a22726561645f6f6e6c79222c22646561646c696e65223a313739383230353238392e3130393131322c227265736572766564223a7b227475726e73223a312c22746f6b656e73223a353330357d2c22736571223a372c226174223a313739383230353136392e3130393131322c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoatqg0n6ahofnpnj4gm', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2273656c6c2f6d6f64656c5b315d222c226f7574707574223a7b2274657874223a22222c2263616c6c73223a5b7b226964223a2263616c6c5f315f31222c22746f6f6c223a2272657365727665222c2261726773223a7b226f72646572223a2274616c6b696e67227d7d5d2c2273746f70223a2263616c6c73222c22696e7075745f746f6b656e73223a39372c226f75747075745f746f6b656e73223a377d2c227573616765223a7b227475726e73223a312c22746f6b656e73223a3130342c22757364223a302e307d2c22736571223a382c226174223a313739383230353136392e3131343434352c2276657273696f6e223a317d0a7b2274797065223a227461736b5f737061776e6564222c227461736b223a2273656c6c2f63616c6c5b312e315d222c22706172656e74223a2273656c6c222c226e616d65223a2263616c6c5b312e315d222c22726f6c65223a2263616c6c222c22746f6f6c223a2272657365727665222c22736571223a392c226174223a313739383230353136392e3131343434352c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2273656c6c2f63616c6c5b312e315d222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a2274616c6b696e67227d2c227265736f7572636573223a5b2273746f636b2f74616c6b696e67225d2c22736571223a31302c226174223a313739383230353136392e3131343434352c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2273656c6c2f63616c6c5b312e315d222c227265736f7572636573223a5b2273746f636b2f74616c6b696e67225d2c2263617061636974696573223a5b315d2c22736571223a31312c226174223a313739383230353136392e3131343434352c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (12, 13, '06haqoatqg0n6ahofnpnj4gm', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2273656c6c2f63616c6c5b312e315d222c227469636b6574223a31312c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a31332c22736571223a31322c226174223a313739383230353136392e3131363039392c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2273656c6c2f63616c6c5b312e315d222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232392e3131363039392c2266656e63696e675f746f6b656e223a31332c22736571223a31332c226174223a313739383230353136392e3131363039392c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (14, 18, '06haqoatqg0n6ahofnpnj4gm', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2273656c6c2f63616c6c5b312e315d222c226f7574707574223a227265736572766564222c22736571223a31342c226174223a313739383230353136392e3131373130312c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2273656c6c2f63616c6c5b312e315d222c227469636b6574223a31312c22736571223a31352c226174223a313739383230353136392e3131373130312c2276657273696f6e223a317d0a7b2274797065223a227461736b5f737061776e6564222c227461736b223a2273656c6c2f6d6f64656c5b325d222c22706172656e74223a2273656c6c222c226e616d65223a226d6f64656c5b325d222c22726f6c65223a226d6f64656c222c22746f6f6c223a226d6f64656c3a64656661756c74222c22736571223a31362c226174223a313739383230353136392e3131373130312c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2273656c6c2f6d6f64656c5b325d222c22746f6f6c223a226d6f64656c3a64656661756c74222c22656666656374223a22726561645f6f6e6c79222c2261726773223a7b226d65737361676573223a5b7b22726f6c65223a22746f6f6c222c226964223a2263616c6c5f315f31222c22746f6f6c223a2272657365727665222c2274657874223a227265736572766564227d5d2c22696e7075745f746f6b656e73223a3235307d2c22736571223a31372c226174223a313739383230353136392e3131373130312c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2273656c6c2f6d6f64656c5b325d222c22617474656d7074223a312c22656666656374223a22726561645f6f6e6c79222c22646561646c696e65223a313739383230353238392e3131373130312c227265736572766564223a7b227475726e73223a312c22746f6b656e73223a343334367d2c22736571223a31382c226174223a313739383230353136392e3131373130312c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (19, 22, '06haqoatqg0n6ahofnpnj4gm', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2273656c6c2f6d6f64656c5b325d222c226f7574707574223a7b2274657874223a22222c2263616c6c73223a5b7b226964223a2263616c6c5f325f31222c22746f6f6c223a22636861726765222c2261726773223a7b226f72646572223a2274616c6b696e67222c2263656e7473223a353030307d7d5d2c2273746f70223a2263616c6c73222c22696e7075745f746f6b656e73223a3134302c226f75747075745f746f6b656e73223a31317d2c227573616765223a7b227475726e73223a312c22746f6b656e73223a3135312c22757364223a302e307d2c22736571223a31392c226174223a313739383230353136392e3131383637382c2276657273696f6e223a317d0a7b2274797065223a227461736b5f737061776e6564222c227461736b223a2273656c6c2f63616c6c5b322e315d222c22706172656e74223a2273656c6c222c226e616d65223a2263616c6c5b322e315d222c22726f6c65223a2263616c6c222c22746f6f6c223a22636861726765222c22736571223a32302c226174223a313739383230353136392e3131383637382c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2273656c6c2f63616c6c5b322e315d222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b226f72646572223a2274616c6b696e67222c2263656e7473223a353030307d2c227265736f7572636573223a5b226f726465722f74616c6b696e67225d2c22736571223a32312c226174223a313739383230353136392e3131383637382c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a2273656c6c2f63616c6c5b322e315d222c2272657175657374223a2230366861716f61747167306e3661686f666e706e6a34676d2d3232222c22646967657374223a227368613235363a36393932366338386263653832343238653963303165356463333962393431646437623135396530623863353566383966363335653135343661393838343431222c22657870697265735f6174223a323131333536353136392e3131383637382c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b226f72646572223a2274616c6b696e67222c2263656e7473223a353030307d2c227265736f7572636573223a5b226f726465722f74616c6b696e67225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a32322c226174223a313739383230353136392e3131383637382c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (12, 15, '06haqoatnart5ugr8oer2fhv', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a31322c226174223a313739383230353136392e3133383334342c2276657273696f6e223a317d0a7b2274797065223a227265706c616e6e6564222c227461736b223a22222c22646f63756d656e74223a7b22706c616e223a2273616c65222c226f7574707574223a22247b7b206e6f6465732e7468616e6b207d7d222c226e6f646573223a7b22706179223a7b22746f6f6c223a22636861726765222c2261726773223a7b2263656e7473223a22247b7b20696e7075742e63656e7473207d7d222c226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c226166746572223a5b2272657365727665225d7d2c2272657365727665223a7b22746f6f6c223a2272657365727665222c2261726773223a7b226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d7d2c2273686970223a7b22746f6f6c223a2273686970222c2261726773223a7b226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c226166746572223a5b22706179225d7d2c227468616e6b223a7b2276616c7565223a227468616e6b6564222c226166746572223a5b2273686970225d7d7d7d2c22646967657374223a227368613235363a61343137303333373565323439323931623833613238336264636133616332353930316430326133613663653537663439633337343037323262663436653237222c22626173655f76657273696f6e223a312c226279223a2273686f702d6d616e61676572222c22726561736f6e223a227468616e6b2074686520637573746f6d6572222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c226b657074223a5b2272657365727665225d2c22736571223a31332c226174223a313739383230353136392e3133383531392c2276657273696f6e223a327d0a7b2274797065223a2272656f70656e6564222c227461736b223a22222c22726573756d6564223a5b22225d2c22736571223a31342c226174223a313739383230353136392e3133383531392c2276657273696f6e223a327d0a7b2274797065223a226f726465725f64656369646564222c227461736b223a22222c226f72646572223a2238653438353964316538623366663834222c22736571223a31352c226174223a313739383230353136392e3133383531392c2276657273696f6e223a327d0a');
INSERT INTO interlock.chunks VALUES (2, 5, '06haqoatvikj56hhceuikd2e', '\x7b2274797065223a2272756e5f636c61696d6564222c227461736b223a22222c22776f726b6572223a22776f726b65722d31222c22696e6361726e6174696f6e223a322c22736571223a322c226174223a313739383230353136392e3135303033332c2276657273696f6e223a317d0a7b2274797065223a227461736b5f73746172746564222c227461736b223a22222c22736571223a332c226174223a313739383230353136392e3135303033332c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2272657365727665222c22746f6f6c223a2272657365727665222c22656666656374223a2272657665727369626c65222c2261726773223a7b226f72646572223a22686f6c64696e67227d2c227265736f7572636573223a5b2273746f636b2f686f6c64696e67225d2c22736571223a342c226174223a313739383230353136392e3135303033332c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2272657365727665222c227265736f7572636573223a5b2273746f636b2f686f6c64696e67225d2c2263617061636974696573223a5b315d2c22736571223a352c226174223a313739383230353136392e3135303033332c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (6, 7, '06haqoatvikj56hhceuikd2e', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2272657365727665222c227469636b6574223a352c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a31342c22736571223a362c226174223a313739383230353136392e3135323331392c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2272657365727665222c22617474656d7074223a312c22656666656374223a2272657665727369626c65222c22646561646c696e65223a313739383230353232392e3135323331392c2266656e63696e675f746f6b656e223a31342c22736571223a372c226174223a313739383230353136392e3135323331392c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (8, 11, '06haqoatvikj56hhceuikd2e', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a2272657365727665222c226f7574707574223a227265736572766564222c22736571223a382c226174223a313739383230353136392e3135333432322c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a2272657365727665222c227469636b6574223a352c22736571223a392c226174223a313739383230353136392e3135333432322c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a22706179222c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a3530302c226f72646572223a22686f6c64696e67227d2c227265736f7572636573223a5b226f726465722f686f6c64696e67225d2c22736571223a31302c226174223a313739383230353136392e3135333432322c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a22706179222c227265736f7572636573223a5b226f726465722f686f6c64696e67225d2c2263617061636974696573223a5b315d2c22736571223a31312c226174223a313739383230353136392e3135333432322c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (12, 14, '06haqoatvikj56hhceuikd2e', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a22706179222c227469636b6574223a31312c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a31352c22736571223a31322c226174223a313739383230353136392e3135353232372c2276657273696f6e223a317d0a7b2274797065223a22617070726f76616c5f64656369646564222c227461736b223a22706179222c2272657175657374223a22222c22646967657374223a227368613235363a37376332646535306265333966343637363834656165616362306565363637633433616136373866393834376235343437613161626538633735306163336134222c2276657264696374223a22617070726f766564222c226279223a2272756c653a736d616c6c222c22736571223a31332c226174223a313739383230353136392e3135353232372c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a22706179222c22617474656d7074223a312c22656666656374223a226465737472756374697665222c22646561646c696e65223a313739383230353232392e3135353232372c2266656e63696e675f746f6b656e223a31352c22736571223a31342c226174223a313739383230353136392e3135353232372c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (15, 18, '06haqoatvikj56hhceuikd2e', '\x7b2274797065223a227461736b5f737563636565646564222c227461736b223a22706179222c226f7574707574223a2263686172676564222c22736571223a31352c226174223a313739383230353136392e3135363330332c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f72656c6561736564222c227461736b223a22706179222c227469636b6574223a31312c22736571223a31362c226174223a313739383230353136392e3135363330332c2276657273696f6e223a317d0a7b2274797065223a227461736b5f7265616479222c227461736b223a2273686970222c22746f6f6c223a2273686970222c22656666656374223a226964656d706f74656e74222c2261726773223a7b226f72646572223a22686f6c64696e67227d2c227265736f7572636573223a5b2270617263656c2f686f6c64696e67225d2c22736571223a31372c226174223a313739383230353136392e3135363330332c2276657273696f6e223a317d0a7b2274797065223a226c6f636b735f726571756573746564222c227461736b223a2273686970222c227265736f7572636573223a5b2270617263656c2f686f6c64696e67225d2c2263617061636974696573223a5b315d2c22736571223a31382c226174223a313739383230353136392e3135363330332c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (19, 20, '06haqoatvikj56hhceuikd2e', '\x7b2274797065223a226c6f636b5f6772616e746564222c227461736b223a2273686970222c227469636b6574223a31382c22696e646578223a302c22736c6f74223a302c2266656e63696e675f746f6b656e223a31362c22736571223a31392c226174223a313739383230353136392e3135373731362c2276657273696f6e223a317d0a7b2274797065223a22617474656d70745f73746172746564222c227461736b223a2273686970222c22617474656d7074223a312c22656666656374223a226964656d706f74656e74222c22646561646c696e65223a313739383230353137392e3135373731362c2266656e63696e675f746f6b656e223a31362c22736571223a32302c226174223a313739383230353136392e3135373731362c2276657273696f6e223a317d0a');
INSERT INTO interlock.chunks VALUES (1, 1, '06haqoatvikj56hhceuikd2e', '\x7b2274797065223a2272756e5f73746172746564222c227461736b223a22222c2272756e223a2230366861716f617476696b6a35366868636575696b643265222c22706c616e223a2273616c65222c22646967657374223a227368613235363a33376638356234643262346337323135383631336139323735333565326462383362326636393931306233666262663432363532663633366534353136383332222c22696e707574223a7b226f72646572223a22686f6c64696e67222c2263656e7473223a3530307d2c22737461727465645f6279223a2273686f702d6d616e61676572222c226b6579223a22686f6c64696e67222c22776f7273745f63617365223a7b2263616c6c73223a392c227475726e73223a6e756c6c2c22746f6b656e73223a6e756c6c2c22757364223a6e756c6c2c227365636f6e6473223a3630353332302e307d2c22736571223a312c226174223a313739383230353136392e3134383939342c2276657273696f6e223a317d0a');

INSERT INTO interlock.fences VALUES (2, 0, 41, NULL);

INSERT INTO interlock.keys VALUES ('approved', '06haqoartpptceqgsgolfpq0', 'sha256:f13a260e8df6493f094c27300f9a48df09769725fdf32457c56ebef4e18aeab1', NULL);
INSERT INTO interlock.keys VALUES ('signalled', '06haqoat0dp4sb1mlmfvqi60', 'sha256:54b5b709b5b6149877796996d5a8bf04ee483fa7a59aef5c988bd5cd915021f5', NULL);
INSERT INTO interlock.keys VALUES ('finished', '06haqoatd1q2qr5k0ui51jn1', 'sha256:fe05ff5cbc0b6a09d768394144a979a8523980851e9fb83957a52665cc6be83d', NULL);
INSERT INTO interlock.keys VALUES ('blocked', '06haqoatfusfa4mteq01v1gt', 'sha256:5a27cbdff07986dcd30ba6a619c198425048c5037a7739f2551327d0b1d3a3b3', NULL);
INSERT INTO interlock.keys VALUES ('unknown', '06haqoathueu4fgeebnq390p', 'sha256:3501cf222bf1e94523d988e639e63f661e652ead2ab2d826094b4671e8f4f2f0', NULL);
INSERT INTO interlock.keys VALUES ('waiting', '06haqoatjpreeclf4dcg14ua', 'sha256:8a189c49a45176b41224c47e8619deec6ef23bd723fce5b0ed7b53c9fc82bb49', NULL);
INSERT INTO interlock.keys VALUES ('cancelled', '06haqoatlir1fq3vc6ougb6q', 'sha256:1fc28ee226e4df97d633ecca4893001c5c593a8073ebdf2a33ea520ac1f5d553', NULL);
INSERT INTO interlock.keys VALUES ('replanned', '06haqoatnart5ugr8oer2fhv', 'sha256:63fdbfbfcd59eb70a6504ca804b9cca6534aeb9d17d114b039e8798e4f189e3c', NULL);
INSERT INTO interlock.keys VALUES ('large', '06haqoatp6gpfb2jhfeostli', 'sha256:49bb91cbae5f6acd7069479a20c9024a2d96a11a4cecc246ca0764b8ab112110', NULL);
INSERT INTO interlock.keys VALUES ('talking', '06haqoatqg0n6ahofnpnj4gm', 'sha256:ef71af195d14db2c52c0dab86e051757100c1e4e710edbdc0b2c78da1e8149bb', NULL);
INSERT INTO interlock.keys VALUES ('holding', '06haqoatvikj56hhceuikd2e', 'sha256:8699273119d0f6265510c6f3089ebf261ae793d9bbf8e362823964184ca58a84', NULL);

INSERT INTO interlock.lanes VALUES ('night', false, 0, 0, 1798205168.668292);
INSERT INTO interlock.lanes VALUES ('night', true, 0, 0, 1798205168.904118);
INSERT INTO interlock.lanes VALUES ('default', false, 0, 0, 1798205169.034684);

INSERT INTO interlock.leases VALUES (1, 3, 1798205168.523031, 'dead', 0, 0);
INSERT INTO interlock.leases VALUES (2, 3, 1798205168.787034, 'active', 0, 0);

INSERT INTO interlock.mail_keys VALUES ('06haqoat0dp4sb1mlmfvqi60', '\xe454cc12f0824469bc5ccf885aa0407891feb9de21ecab99bf10b418799e00ff');

INSERT INTO interlock.migrations VALUES ('0001_tables', '2026-12-25 13:26:08.458775+00');
INSERT INTO interlock.migrations VALUES ('0002_workers', '2026-12-25 13:26:08.493507+00');
INSERT INTO interlock.migrations VALUES ('0003_locks', '2026-12-25 13:26:08.498338+00');
INSERT INTO interlock.migrations VALUES ('0004_batches', '2026-12-25 13:26:08.499988+00');
INSERT INTO interlock.migrations VALUES ('0005_runs', '2026-12-25 13:26:08.502796+00');

INSERT INTO interlock.plans OVERRIDING SYSTEM VALUE VALUES ('sale', 1, 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', '\x7b226e6f646573223a7b22706179223a7b226166746572223a5b2272657365727665225d2c2261726773223a7b2263656e7473223a22247b7b20696e7075742e63656e7473207d7d222c226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c22746f6f6c223a22636861726765227d2c2272657365727665223a7b2261726773223a7b226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c22746f6f6c223a2272657365727665227d2c2273686970223a7b226166746572223a5b22706179225d2c2261726773223a7b226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c22746f6f6c223a2273686970227d7d2c226f7574707574223a22247b7b206e6f6465732e73686970207d7d222c22706c616e223a2273616c65227d', 1798205168.605214, 'shop-manager', NULL, true, '\x', 1);
INSERT INTO interlock.plans OVERRIDING SYSTEM VALUE VALUES ('collection', 1, 'sha256:596797674ab25c86c5fbc2f0549527efdff2f2644bf9a935c3f6272fad6e5739', '\x7b226e6f646573223a7b2263616c6c6564223a7b226166746572223a5b22676f6f6473225d2c2277616974223a7b227369676e616c223a227265616479227d7d2c22676f6f6473223a7b22746f6f6c223a22636174616c6f677565227d2c2273686970223a7b226166746572223a5b2263616c6c6564225d2c2261726773223a7b226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c22746f6f6c223a2273686970227d7d2c226f7574707574223a22247b7b206e6f6465732e676f6f6473207d7d222c22706c616e223a22636f6c6c656374696f6e227d', 1798205168.61294, 'shop-manager', NULL, true, '\x', 2);
INSERT INTO interlock.plans OVERRIDING SYSTEM VALUE VALUES ('chat', 1, 'sha256:2659fd66dd711047d3c40f23e5b2d63818ac9e6735797299904bf584729bb271', '\x7b226e6f646573223a7b2273656c6c223a7b226167656e74223a7b226d61785f7475726e73223a332c2270726f6d7074223a2253656c6c207465612e222c22746f6f6c73223a5b7b22746f6f6c223a2272657365727665227d2c7b22746f6f6c223a22636861726765227d5d7d7d7d2c226f7574707574223a22247b7b206e6f6465732e73656c6c207d7d222c22706c616e223a2263686174227d', 1798205168.619221, 'shop-manager', NULL, true, '\x', 3);
INSERT INTO interlock.plans OVERRIDING SYSTEM VALUE VALUES ('sale', 2, 'sha256:a41703375e249291b83a283bdca3ac25901d02a3a6ce57f49c3740722bf46e27', '\x7b226e6f646573223a7b22706179223a7b226166746572223a5b2272657365727665225d2c2261726773223a7b2263656e7473223a22247b7b20696e7075742e63656e7473207d7d222c226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c22746f6f6c223a22636861726765227d2c2272657365727665223a7b2261726773223a7b226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c22746f6f6c223a2272657365727665227d2c2273686970223a7b226166746572223a5b22706179225d2c2261726773223a7b226f72646572223a22247b7b20696e7075742e6f72646572207d7d227d2c22746f6f6c223a2273686970227d2c227468616e6b223a7b226166746572223a5b2273686970225d2c2276616c7565223a227468616e6b6564227d7d2c226f7574707574223a22247b7b206e6f6465732e7468616e6b207d7d222c22706c616e223a2273616c65227d', 1798205169.132791, 'shop-manager', 'sale@1', false, '\x7468616e6b2074686520637573746f6d6572', 4);

INSERT INTO interlock.requests OVERRIDING SYSTEM VALUE VALUES (1, 1798205168.666444, 2113565168.663607, '06haqoartpptceqgsgolfpq0-11', 'approval', '06haqoartpptceqgsgolfpq0', '\x706179', '\x7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a22706179222c2272657175657374223a2230366861716f6172747070746365716773676f6c667071302d3131222c22646967657374223a227368613235363a36326231353633613661663839626164343166633133613531626335663039636238663338383466343233616464656132656135646637353832393936326334222c22657870697265735f6174223a323131333536353136382e3636333630372c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b226f72646572223a22617070726f766564222c2263656e7473223a353030307d2c227265736f7572636573223a5b226f726465722f617070726f766564225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a31312c226174223a313739383230353136382e3636333630372c2276657273696f6e223a317d', 'answered', '\x7b2274797065223a2264656369646564222c227461736b223a22706179222c2272657175657374223a2230366861716f6172747070746365716773676f6c667071302d3131222c2276657264696374223a22617070726f766564222c226279223a2273686f702d6d616e61676572227d');
INSERT INTO interlock.requests OVERRIDING SYSTEM VALUE VALUES (2, 1798205169.047329, NULL, '06haqoathueu4fgeebnq390p-15', 'outcome', '06haqoathueu4fgeebnq390p', '\x706179', '\x7b2274797065223a226f7574636f6d655f756e6b6e6f776e222c227461736b223a22706179222c22617474656d7074223a312c22656e64696e67223a226572726f72222c2272657175657374223a2230366861716f6174687565753466676565626e71333930702d3135222c226964656d706f74656e63795f6b6579223a2261623734356437303731633532333538346439643736373532303633613765666630613463646266222c22736574746c655f6166746572223a313739383230353232392e3034353531332c226572726f72223a22436f6e6e656374696f6e52657365744572726f723a20746865207265706c7920776173206c6f7374222c227469636b6574223a31312c22736571223a31352c226174223a313739383230353136392e3034363639392c2276657273696f6e223a317d', 'open', NULL);
INSERT INTO interlock.requests OVERRIDING SYSTEM VALUE VALUES (3, 1798205169.059585, 2113565169.058531, '06haqoatjpreeclf4dcg14ua-11', 'approval', '06haqoatjpreeclf4dcg14ua', '\x706179', '\x7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a22706179222c2272657175657374223a2230366861716f61746a70726565636c6634646367313475612d3131222c22646967657374223a227368613235363a61363932626531303032623363626435643836633638656365333036636638313030326165356439373838663635613664663437356531343139613066626264222c22657870697265735f6174223a323131333536353136392e3035383533312c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a2277616974696e67227d2c227265736f7572636573223a5b226f726465722f77616974696e67225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a31312c226174223a313739383230353136392e3035383533312c2276657273696f6e223a317d', 'open', NULL);
INSERT INTO interlock.requests OVERRIDING SYSTEM VALUE VALUES (4, 1798205169.075386, 2113565169.074426, '06haqoatlir1fq3vc6ougb6q-11', 'approval', '06haqoatlir1fq3vc6ougb6q', '\x706179', '\x7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a22706179222c2272657175657374223a2230366861716f61746c6972316671337663366f75676236712d3131222c22646967657374223a227368613235363a65353330356637343233663262316131386539326535343466653431333135303237316262636530306338653930376436623366666434646266303836316333222c22657870697265735f6174223a323131333536353136392e3037343432362c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a2263616e63656c6c6564227d2c227265736f7572636573223a5b226f726465722f63616e63656c6c6564225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a31312c226174223a313739383230353136392e3037343432362c2276657273696f6e223a317d', 'open', NULL);
INSERT INTO interlock.requests OVERRIDING SYSTEM VALUE VALUES (5, 1798205169.090917, 2113565169.089959, '06haqoatnart5ugr8oer2fhv-11', 'approval', '06haqoatnart5ugr8oer2fhv', '\x706179', '\x7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a22706179222c2272657175657374223a2230366861716f61746e61727435756772386f6572326668762d3131222c22646967657374223a227368613235363a34343032613338363531363739353164626331613566626233313835396538643961396532633361643235333065346137636630373962663833616636366563222c22657870697265735f6174223a323131333536353136392e3038393935392c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b2263656e7473223a353030302c226f72646572223a227265706c616e6e6564227d2c227265736f7572636573223a5b226f726465722f7265706c616e6e6564225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a31312c226174223a313739383230353136392e3038393935392c2276657273696f6e223a317d', 'open', NULL);
INSERT INTO interlock.requests OVERRIDING SYSTEM VALUE VALUES (6, 1798205169.119692, 2113565169.118678, '06haqoatqg0n6ahofnpnj4gm-22', 'approval', '06haqoatqg0n6ahofnpnj4gm', '\x73656c6c2f63616c6c5b322e315d', '\x7b2274797065223a22617070726f76616c5f726571756573746564222c227461736b223a2273656c6c2f63616c6c5b322e315d222c2272657175657374223a2230366861716f61747167306e3661686f666e706e6a34676d2d3232222c22646967657374223a227368613235363a36393932366338386263653832343238653963303165356463333962393431646437623135396530623863353566383966363335653135343661393838343431222c22657870697265735f6174223a323131333536353136392e3131383637382c22746f6f6c223a22636861726765222c22656666656374223a226465737472756374697665222c2261726773223a7b226f72646572223a2274616c6b696e67222c2263656e7473223a353030307d2c227265736f7572636573223a5b226f726465722f74616c6b696e67225d2c22726f6c6573223a5b22617070726f766572225d2c22736571223a32322c226174223a313739383230353136392e3131383637382c2276657273696f6e223a317d', 'open', NULL);

INSERT INTO interlock.resources VALUES ('\xee17578634364527d5a34c40e150813ce5c2a285525eb75d8fcd06155f05ebbf', 0);
INSERT INTO interlock.resources VALUES ('\x417d87d764abe8a3844c9c62daca7e08c2ef1d11a135172f756a4112a6f87fb4', 0);
INSERT INTO interlock.resources VALUES ('\x8036d58e7db74d60e7c285b7a232bcb723f779eebfba1103523ccbbe9cc0c0cf', 0);
INSERT INTO interlock.resources VALUES ('\x2f5c716a21de2cbfd577226bcefc215db816e3cc52f45ecff586cfa31d852484', 0);
INSERT INTO interlock.resources VALUES ('\x9c51b49366265122c5be09e02072ff0a2f079354303455cb87e21c6af2dfa090', 0);
INSERT INTO interlock.resources VALUES ('\x77bdd6343bb64b28cab6076b5613421b02ae0be820fb21690e620a7fb085020a', 0);
INSERT INTO interlock.resources VALUES ('\x429e18aaeb5fd8016a5f3a19418993e2319444c961d6e056cc20fa3f8e687c2d', 0);
INSERT INTO interlock.resources VALUES ('\xbe075a2d5eae64985cbb311100f1bae0feba3425fc258b4739a679ebbb5fe8d4', 0);
INSERT INTO interlock.resources VALUES ('\x2fa0de47f7713d0e9d7ffc019ec4361a0d2ff377c49324e974ddd11171c5e281', 0);
INSERT INTO interlock.resources VALUES ('\x68401ffff4539a59653a26ce67bf6b8d333e273ae85c5ae0ffd4747f43f02a51', 0);
INSERT INTO interlock.resources VALUES ('\x410240ce4ef0e09c5cd71fb19da54e97beb80c4fd0526b78dd49b15025901274', 0);
INSERT INTO interlock.resources VALUES ('\xa1d225373e5d2086433b3d3ffe1bc5929d908a5ec6d7a0778597420814512c95', 0);
INSERT INTO interlock.resources VALUES ('\x1e1906e335505565b3ac13dc60a6bc899ff815d6656f61a1d232620d381b2621', 0);
INSERT INTO interlock.resources VALUES ('\x3ad685d55ae9704d5d3b42dd1ad0603b289e6e32ba09d10ecd09d5ad7e9c3ee0', 0);
INSERT INTO interlock.resources VALUES ('\x28c84df9d9a633655138d03f02673a7479c8fb65a83f01e6bfece595088ee2df', 0);
INSERT INTO interlock.resources VALUES ('\x2239380efce81b0f7b7895fbc3976f4f363e415b446ad98dd03a8b143e3184bd', 0);

INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (1, 1798205168.625877, 1798205168.879253, NULL, NULL, 1798205168.879253, 1798205168.861393, 13, 0, 0, 0, 1, 0, false, false, '06haqoartpptceqgsgolfpq0', 'sale', 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', 'night', 'approved', 'shop-manager', '{charge,reserve,ship}', 'running', NULL, '\x6e756c6c', '\x5b5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (2, 1798205168.90051, 1798205168.997059, NULL, NULL, 1798205168.997059, 1798205168.996506, 3, 0, 0, 0, 1, 0, true, false, '06haqoat0dp4sb1mlmfvqi60', 'collection', 'sha256:596797674ab25c86c5fbc2f0549527efdff2f2644bf9a935c3f6272fad6e5739', 'night', 'signalled', 'shop-manager', '{catalogue,ship}', 'queued', NULL, '\x6e756c6c', '\x5b5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (7, 1798205169.069272, 1798205169.075386, NULL, NULL, 2113565169.074426, 2113565169.074426, 11, 0, 0, 0, 1, 0, false, false, '06haqoatlir1fq3vc6ougb6q', 'sale', 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', 'default', 'cancelled', 'shop-manager', '{charge,reserve,ship}', 'waiting', NULL, '\x6e756c6c', '\x5b7b227461736b223a22706179222c226f6e223a22617070726f76616c222c22726561736f6e223a22227d5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (4, 1798205169.024351, 1798205169.034236, NULL, NULL, 'Infinity', NULL, 23, 0, 0, 0, 1, 0, false, false, '06haqoatfusfa4mteq01v1gt', 'sale', 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', 'default', 'blocked', 'shop-manager', '{charge,reserve,ship}', 'blocked', NULL, '\x22736869703a207468652061646472657373206973206d697373696e6722', '\x5b7b227461736b223a2273686970222c226f6e223a226f70657261746f72222c22726561736f6e223a227468652061646472657373206973206d697373696e67227d5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (3, 1798205169.001491, 1798205169.021834, 1798205169.021834, NULL, NULL, NULL, 24, 0, 0, 0, 1, 0, false, false, '06haqoatd1q2qr5k0ui51jn1', 'sale', 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', 'default', 'finished', 'shop-manager', '{charge,reserve,ship}', 'succeeded', NULL, '\x6e756c6c', '\x5b5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (10, 1798205169.108848, 1798205169.119692, NULL, NULL, 2113565169.118678, 2113565169.118678, 22, 2, 255, 0, 1, 0, false, false, '06haqoatqg0n6ahofnpnj4gm', 'chat', 'sha256:2659fd66dd711047d3c40f23e5b2d63818ac9e6735797299904bf584729bb271', 'default', 'talking', 'shop-manager', '{charge,model:default,reserve}', 'waiting', NULL, '\x6e756c6c', '\x5b7b227461736b223a2273656c6c2f63616c6c5b322e315d222c226f6e223a22617070726f76616c222c22726561736f6e223a22227d5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (5, 1798205169.039656, 1798205169.047329, NULL, NULL, 'Infinity', NULL, 16, 0, 0, 0, 1, 0, false, false, '06haqoathueu4fgeebnq390p', 'sale', 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', 'default', 'unknown', 'shop-manager', '{charge,reserve,ship}', 'blocked', NULL, '\x227061793a20617474656d70742031206d6179206f72206d6179206e6f742068617665206170706c6965642028436f6e6e656374696f6e52657365744572726f723a20746865207265706c7920776173206c6f73742922', '\x5b7b227461736b223a22706179222c226f6e223a227265736f6c7574696f6e222c22726561736f6e223a22617474656d70742031206d6179206f72206d6179206e6f742068617665206170706c6965642028436f6e6e656374696f6e52657365744572726f723a20746865207265706c7920776173206c6f737429227d5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (9, 1798205169.098794, 1798205169.101791, NULL, NULL, 'Infinity', NULL, 8, 0, 0, 0, 1, 0, false, false, '06haqoatp6gpfb2jhfeostli', 'collection', 'sha256:596797674ab25c86c5fbc2f0549527efdff2f2644bf9a935c3f6272fad6e5739', 'default', 'large', 'shop-manager', '{catalogue,ship}', 'waiting', NULL, '\x6e756c6c', '\x5b7b227461736b223a2263616c6c6564222c226f6e223a227369676e616c222c22726561736f6e223a22697420776169747320666f7220746865207369676e616c205c2272656164795c22227d5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (6, 1798205169.054895, 1798205169.059585, NULL, NULL, 2113565169.058531, 2113565169.058531, 11, 0, 0, 0, 1, 0, false, false, '06haqoatjpreeclf4dcg14ua', 'sale', 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', 'default', 'waiting', 'shop-manager', '{charge,reserve,ship}', 'waiting', NULL, '\x6e756c6c', '\x5b7b227461736b223a22706179222c226f6e223a22617070726f76616c222c22726561736f6e223a22227d5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (8, 1798205169.083298, 1798205169.139676, NULL, NULL, 2113565169.089959, 2113565169.089959, 15, 0, 0, 0, 2, 0, false, false, '06haqoatnart5ugr8oer2fhv', 'sale', 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', 'default', 'replanned', 'shop-manager', '{charge,reserve,ship}', 'waiting', NULL, '\x6e756c6c', '\x5b7b227461736b223a22706179222c226f6e223a22617070726f76616c222c22726561736f6e223a22227d5d');
INSERT INTO interlock.runs OVERRIDING SYSTEM VALUE VALUES (11, 1798205169.149602, 1798205169.15823, NULL, 2, NULL, NULL, 20, 0, 0, 0, 1, 0, false, false, '06haqoatvikj56hhceuikd2e', 'sale', 'sha256:37f85b4d2b4c72158613a927535e2db83b2f69910b3fbbf42652f636e4516832', 'default', 'holding', 'shop-manager', '{charge,reserve,ship}', 'running', NULL, '\x6e756c6c', '\x5b5d');

INSERT INTO interlock.sweeps VALUES (true, 1798205168.543008, 1798205168.043008);

INSERT INTO interlock.tickets VALUES (11, 9, NULL, 1798205169.04443, 0, 1, 0, true, '06haqoathueu4fgeebnq390p', '\x2fa0de47f7713d0e9d7ffc019ec4361a0d2ff377c49324e974ddd11171c5e281', '\x6f726465722f756e6b6e6f776e', '\x2270617922');
INSERT INTO interlock.tickets VALUES (18, 16, NULL, 1798205169.157007, 0, 1, 0, false, '06haqoatvikj56hhceuikd2e', '\x2239380efce81b0f7b7895fbc3976f4f363e415b446ad98dd03a8b143e3184bd', '\x70617263656c2f686f6c64696e67', '\x227368697022');

INSERT INTO interlock.tokens VALUES ('dashboard', '0421c6d5edf9d4bfdc1f604612d6d5d490005639c9193449f5822fcfd3ea91fd', '{viewer}', 1798205169.148044);

INSERT INTO interlock.tools VALUES ('catalogue', '\x7b226e616d65223a22636174616c6f677565222c22656666656374223a22726561645f6f6e6c79222c22696e707574223a7b2270726f70657274696573223a7b7d2c2274797065223a226f626a656374222c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226f7574707574223a7b2274797065223a22737472696e67227d7d');
INSERT INTO interlock.tools VALUES ('charge', '\x7b226e616d65223a22636861726765222c22656666656374223a226465737472756374697665222c22696e707574223a7b2270726f70657274696573223a7b226f72646572223a7b2274797065223a22737472696e67227d2c2263656e7473223a7b2274797065223a22696e7465676572227d7d2c227265717569726564223a5b226f72646572222c2263656e7473225d2c2274797065223a226f626a656374222c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226f7574707574223a7b2274797065223a22737472696e67227d2c227265736f7572636573223a5b226f726465722f7b6f726465727d225d2c226d61785f636f7374223a7b7d7d');
INSERT INTO interlock.tools VALUES ('model:default', '\x7b226e616d65223a226d6f64656c3a64656661756c74222c22656666656374223a22726561645f6f6e6c79222c226465736372697074696f6e223a2241207363726970746564206d6f64656c3a20697473207265706c69657320636f6d652066726f6d2061207363726970742c20616e64206e6f207265616c206d6f64656c2069732063616c6c65642e222c2274696d656f7574223a3132302e302c226d6f64656c223a7b226d61785f6f75747075745f746f6b656e73223a343039362c227072696365223a7b22696e707574223a302e302c226f7574707574223a302e307d7d7d');
INSERT INTO interlock.tools VALUES ('reserve', '\x7b226e616d65223a2272657365727665222c22656666656374223a2272657665727369626c65222c22696e707574223a7b2270726f70657274696573223a7b226f72646572223a7b2274797065223a22737472696e67227d7d2c227265717569726564223a5b226f72646572225d2c2274797065223a226f626a656374222c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226f7574707574223a7b2274797065223a22737472696e67227d2c227265736f7572636573223a5b2273746f636b2f7b6f726465727d225d2c226d61785f636f7374223a7b7d2c22636f6d70656e7361746573223a747275657d');
INSERT INTO interlock.tools VALUES ('ship', '\x7b226e616d65223a2273686970222c22656666656374223a226964656d706f74656e74222c22696e707574223a7b2270726f70657274696573223a7b226f72646572223a7b2274797065223a22737472696e67227d7d2c227265717569726564223a5b226f72646572225d2c2274797065223a226f626a656374222c226164646974696f6e616c50726f70657274696573223a66616c73657d2c226f7574707574223a7b2274797065223a22737472696e67227d2c227265736f7572636573223a5b2270617263656c2f7b6f726465727d225d2c2274696d656f7574223a31302e302c226d61785f636f7374223a7b7d7d');

INSERT INTO interlock.workers OVERRIDING SYSTEM VALUE VALUES (1, 'worker-1', '{night}', '{catalogue,charge,model:default,reserve,ship}', 1000, true, 1798205168.522672, true);
INSERT INTO interlock.workers OVERRIDING SYSTEM VALUE VALUES (2, 'worker-1', '{default}', '{catalogue,charge,model:default,reserve,ship}', 1000, true, 1798205168.786856, false);

SELECT pg_catalog.setval('interlock.inbox_id_seq', 19, true);

SELECT pg_catalog.setval('interlock.outbox_id_seq', 1, false);

SELECT pg_catalog.setval('interlock.plans_number_seq', 4, true);

SELECT pg_catalog.setval('interlock.requests_number_seq', 6, true);

SELECT pg_catalog.setval('interlock.runs_number_seq', 11, true);

SELECT pg_catalog.setval('interlock.ticket_tokens', 16, true);

SELECT pg_catalog.setval('interlock.workers_incarnation_seq', 4, true);

ALTER TABLE ONLY interlock.blob_uses
    ADD CONSTRAINT blob_uses_pkey PRIMARY KEY (run, digest);

ALTER TABLE ONLY interlock.blobs
    ADD CONSTRAINT blobs_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY interlock.chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (run, last_seq);

ALTER TABLE ONLY interlock.fences
    ADD CONSTRAINT fences_pkey PRIMARY KEY (incarnation, lap);

ALTER TABLE ONLY interlock.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (run, id);

ALTER TABLE ONLY interlock.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (key);

ALTER TABLE ONLY interlock.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (queue, queued, priority);

ALTER TABLE ONLY interlock.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (incarnation);

ALTER TABLE ONLY interlock.mail_keys
    ADD CONSTRAINT mail_keys_pkey PRIMARY KEY (run, key_hash);

ALTER TABLE ONLY interlock.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY interlock.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);

ALTER TABLE ONLY interlock.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (kind, name);

ALTER TABLE ONLY interlock.plans
    ADD CONSTRAINT plans_digest_name_key UNIQUE (digest, name);

ALTER TABLE ONLY interlock.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (name, version);

ALTER TABLE ONLY interlock.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);

ALTER TABLE ONLY interlock.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (hash);

ALTER TABLE ONLY interlock.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY interlock.sweeps
    ADD CONSTRAINT sweeps_pkey PRIMARY KEY (one);

ALTER TABLE ONLY interlock.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (run, ticket, place);

ALTER TABLE ONLY interlock.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);

ALTER TABLE ONLY interlock.tokens
    ADD CONSTRAINT tokens_secret_hash_key UNIQUE (secret_hash);

ALTER TABLE ONLY interlock.tools
    ADD CONSTRAINT tools_pkey PRIMARY KEY (name);

ALTER TABLE ONLY interlock.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (incarnation);

CREATE INDEX blob_uses_by_digest ON interlock.blob_uses USING btree (digest);

CREATE INDEX inbox_by_age ON interlock.inbox USING btree (posted_at);

CREATE INDEX keys_orphaned ON interlock.keys USING btree (orphaned_at) WHERE (orphaned_at IS NOT NULL);

CREATE INDEX outbox_due ON interlock.outbox USING btree (due_at);

CREATE INDEX plans_by_age ON interlock.plans USING btree (created_at, number);

CREATE INDEX requests_by_run ON interlock.requests USING btree (run);

CREATE INDEX requests_open ON interlock.requests USING btree (kind, created_at, number) WHERE (state = 'open'::text);

CREATE INDEX runs_by_age ON interlock.runs USING btree (created_at, number);

CREATE INDEX runs_ended ON interlock.runs USING btree (ended_at) WHERE (ended_at IS NOT NULL);

CREATE INDEX runs_owned ON interlock.runs USING btree (owner) WHERE (owner IS NOT NULL);

CREATE INDEX runs_ready ON interlock.runs USING btree (queue, queued, priority, ready_at) WHERE (ready_at IS NOT NULL);

CREATE INDEX runs_unfinished ON interlock.runs USING btree (queued, plan) WHERE (ended_at IS NULL);

CREATE INDEX tickets_by_capacity ON interlock.tickets USING btree (hash, capacity) WHERE (capacity > 0);

CREATE INDEX tickets_frozen ON interlock.tickets USING btree (hash) WHERE frozen;

CREATE INDEX tickets_in_order ON interlock.tickets USING btree (hash, token) WHERE (token > 0);
