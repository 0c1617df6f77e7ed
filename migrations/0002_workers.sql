-- Workers: joining, dying, polling and claiming.

CREATE FUNCTION interlock.paused(_kind text) RETURNS SETOF text LANGUAGE sql STABLE
AS $$ SELECT name FROM interlock.pauses WHERE kind = _kind $$;

CREATE FUNCTION interlock.suits(_queues text[], _offers text[], _queue text, _needs text[])
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (cardinality(_queues) = 0 OR _queue = ANY (_queues)) AND _needs <@ _offers;

CREATE FUNCTION interlock.has_ended(_state text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN _state IN ('succeeded', 'failed', 'cancelled');

-- Whatever leaves a run unowned and unfinished calls this.
CREATE FUNCTION interlock.open_lanes(_runs text[]) RETURNS void LANGUAGE plpgsql AS $$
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

-- Every two seconds one worker works out the lanes and floors afresh. So a row that lands below a floor
-- (a slow commit, a clock set back) or in a lane just deleted is late, and never lost.
CREATE FUNCTION interlock.sweep() RETURNS void LANGUAGE plpgsql AS $$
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

CREATE FUNCTION interlock.join_worker(
    _name text, _queues text[], _offers text[], _concurrency int, _listed boolean, _lease float8, _tools json
) RETURNS bigint LANGUAGE plpgsql AS $$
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

-- Each statement waits out a renewal, a claim or a batch in flight, so the last sees all that the worker owns.
CREATE FUNCTION interlock.mark_dead(_worker bigint) RETURNS text LANGUAGE plpgsql AS $$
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

-- This runs on the reaper's lease connection, so it leaves a worker whose rows stay locked for the next time.
CREATE FUNCTION interlock.reap() RETURNS SETOF text LANGUAGE plpgsql SET lock_timeout = '250ms' AS $$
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

-- Mail as it stands in a reply. A long body is left out, to be read once the locks are gone.
CREATE FUNCTION interlock.mail_json(_id bigint, _run text, _body bytea) RETURNS json LANGUAGE sql STABLE
RETURN json_build_array(_id, _run, CASE WHEN length(_body) <= 256 THEN encode(_body, 'base64') END);

-- Gives [now, whether a sweep is due, drain, paused classes, mail, idler peers, fewest runs]. It takes no lock.
CREATE FUNCTION interlock.pulse(_me bigint, _most_mail int) RETURNS json LANGUAGE plpgsql AS $$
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

CREATE TYPE interlock.candidate AS (id text, plan text, queued boolean, priority int, created_at float8);

-- The first runs that a worker could take, unlocked: locking those that lose would hide them from its peers.
CREATE FUNCTION interlock.candidates(
    _worker interlock.workers, _horizon float8, _limit int, _full_plans text[], _tried text[]
) RETURNS SETOF interlock.candidate LANGUAGE plpgsql AS $$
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

CREATE FUNCTION interlock.claim(
    _me bigint, _limit int, _held text[], _only text, _caps jsonb, _older_than float8
) RETURNS TABLE (run text, run_digest text, run_priority int, run_crashed boolean) LANGUAGE plpgsql AS $$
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

CALL interlock.pin_plans('interlock.mark_dead', 'interlock.sweep', 'interlock.pulse', 'interlock.claim');
