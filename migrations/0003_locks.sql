-- Ticket locks. Only `commit_batch` calls these, and each costs the same however many tickets wait.

-- Row-lock, in sorted order, each resource that a batch draws, freezes or releases. Gives their hashes.
CREATE FUNCTION interlock.lock_resources(_parts jsonb, _ended text[]) RETURNS bytea[] LANGUAGE plpgsql AS $$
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

CREATE FUNCTION interlock.change_tickets(_parts jsonb, _ended text[], _now float8)
RETURNS void LANGUAGE plpgsql AS $$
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

-- Give each waiter among a queue's first `capacity` the lowest free slot. Gives the runs that got mail.
CREATE FUNCTION interlock.grant_heads(_hashes bytea[], _now float8) RETURNS text[] LANGUAGE plpgsql AS $$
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

-- Tell the waiters of each resource whose every unit is frozen, once for each holder named.
CREATE FUNCTION interlock.tell_frozen(_hashes bytea[]) RETURNS text[] LANGUAGE plpgsql AS $$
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

CREATE FUNCTION interlock.heirs(_draws jsonb) RETURNS json[] LANGUAGE plpgsql AS $$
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
