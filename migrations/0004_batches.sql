-- The journal's batch. Its structure arrives as JSON, in which `at` and `size` point into the bytes of `_data`.
-- SQLSTATE IL001 means fenced, and IL002 refused.

CREATE FUNCTION interlock.texts(_list jsonb) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT
RETURN ARRAY(SELECT jsonb_array_elements_text(_list));

CREATE FUNCTION interlock.put_blobs(_blobs jsonb, _data bytea) RETURNS void LANGUAGE plpgsql AS $$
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

-- Raise the reason why some of a batch's runs were not written.
CREATE FUNCTION interlock.refuse_batch(_me bigint, _runs jsonb, _written text[])
RETURNS void LANGUAGE plpgsql AS $$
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

CREATE FUNCTION interlock.write_parts(_parts jsonb, _data bytea, _now float8) RETURNS void LANGUAGE plpgsql AS $$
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

-- Gives [mail for this worker, heirs, whether other mail waits], or null if there is none of these.
CREATE FUNCTION interlock.reply(_me bigint, _runs text[], _heirs json[], _most_mail int)
RETURNS json LANGUAGE plpgsql AS $$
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

-- A server that fills a frozen worker's socket would wait with its locks held. So in place of a long reply
-- it says `true`, and the worker reads the reply from its fence.
CREATE FUNCTION interlock.short_reply(_reply json) RETURNS json LANGUAGE sql STABLE
RETURN CASE WHEN octet_length(_reply::text) > 32768 THEN 'true' ELSE _reply END;

-- Locks are taken in one order: the fence, resources, blobs, then runs, which arrive sorted. A batch of only
-- chunks and summaries has no `_parts`, and takes two statements. Gives [reply, paused classes], or null.
CREATE FUNCTION interlock.commit_batch(
    _me bigint, _number bigint, _runs jsonb, _parts jsonb, _data bytea, _ended text[], _most_mail int
) RETURNS json LANGUAGE plpgsql AS $$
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

-- The commonest batch, one chunk of one run, with no JSON to parse. If there is anything to report, or the
-- batch is out of turn, it leaves the fence alone and `commit_batch` does the work.
CREATE FUNCTION interlock.commit_chunk(
    _me bigint, _number bigint, _run text, _first bigint, _last bigint, _body bytea, _most_mail int
) RETURNS json LANGUAGE plpgsql AS $$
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

CALL interlock.pin_plans('interlock.commit_batch', 'interlock.commit_chunk');
