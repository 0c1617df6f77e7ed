-- Plans and runs, as any process sees them: creating, reading, posting mail and deleting.

CREATE FUNCTION interlock.put_plan(
    _name text, _digest text, _document bytea, _author text, _parent text, _reason bytea
) RETURNS SETOF interlock.plans LANGUAGE plpgsql AS $$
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

CREATE FUNCTION interlock.backlog(_queue text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (
        SELECT coalesce(sum((
            SELECT count(*) FROM interlock.runs
            WHERE (queue, queued, priority) = (l.queue, l.queued, l.priority) AND ready_at >= l.floor)), 0)
        FROM interlock.lanes l WHERE l.queue = _queue AND l.queued);
END $$;

-- Gives [place, id, fingerprint, new, owned] for each run, with a null id where the backlog is full.
-- Runs arrive sorted by key, so that two calls can't deadlock; `place` counts up to 0 in the order of asking.
CREATE FUNCTION interlock.create_runs(_runs jsonb, _data bytea) RETURNS json LANGUAGE plpgsql AS $$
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

-- The commonest call, in one statement: runs with an owner, and no key or blob. Gives the ids of those that
-- their owner could take, and leaves the rest to `create_runs`.
CREATE FUNCTION interlock.create_owned_runs(_runs jsonb, _data bytea, _owner bigint)
RETURNS text[] LANGUAGE plpgsql AS $$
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

-- A row is a chunk (first, last), a blob (digest) or mail (its id as first). It is stable, so one snapshot.
CREATE FUNCTION interlock.load(_runs text[], _after bigint, _limit bigint, _with_mail boolean)
RETURNS TABLE (run text, first bigint, last bigint, digest text, body bytea) LANGUAGE plpgsql STABLE AS $$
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

-- The run's row lock orders this against the batch that ends it. Gives null if the inbox is full.
CREATE FUNCTION interlock.post(_run text, _body bytea, _key bytea, _most_unread int)
RETURNS boolean LANGUAGE plpgsql AS $$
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

-- `_state` is answered or expired. The run is locked before the request, as in a batch.
CREATE FUNCTION interlock.close_request(_request text, _state text, _body bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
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

-- Delete those of the runs that have ended, and say how many.
CREATE FUNCTION interlock.erase(_runs text[]) RETURNS int LANGUAGE plpgsql AS $$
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

CREATE FUNCTION interlock.prune_runs(_keep float8, _limit int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    _before constant float8 := interlock.now() - _keep;
BEGIN
    RETURN interlock.erase(ARRAY(
        SELECT id FROM interlock.runs WHERE ended_at <= _before ORDER BY ended_at LIMIT _limit
        FOR UPDATE SKIP LOCKED));
END $$;

-- A transaction of its own, which waits for nothing: with `prune_runs` it would lock resources after blobs.
CREATE FUNCTION interlock.prune_leftovers(_keep_keys float8, _keep_workers float8, _limit int)
RETURNS void LANGUAGE plpgsql AS $$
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

CALL interlock.pin_plans('interlock.create_runs', 'interlock.create_owned_runs', 'interlock.load',
    'interlock.post', 'interlock.close_request', 'interlock.erase',
    'interlock.prune_runs', 'interlock.prune_leftovers');
