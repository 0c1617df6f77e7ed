-- The tables. Times are seconds since 1970. Anything that may hold a NUL is bytea.
-- There are no foreign keys or checks: each would be paid for in every batch, and only these functions write.

CREATE FUNCTION interlock.now() RETURNS float8 LANGUAGE sql
RETURN date_part('epoch', clock_timestamp());

-- A function's plans are cached, and one made while a table was small would later read all of it. A pinned
-- function can only follow indexes in nested loops. For the same reason its statements join with LATERAL or
-- `= ANY (ARRAY[x])`, which only the index on that column can serve, and filter with IS NOT DISTINCT FROM
-- where a partial index would match `=`.
CREATE PROCEDURE interlock.pin_plans(VARIADIC functions regproc[]) LANGUAGE plpgsql AS $$
DECLARE
    pinned regprocedure;
BEGIN
    FOREACH pinned IN ARRAY functions::oid[] LOOP
        EXECUTE format('ALTER FUNCTION %s SET plan_cache_mode = force_generic_plan SET jit = off
            SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off
            SET enable_mergejoin = off', pinned);
    END LOOP;
END $$;

CREATE TABLE interlock.plans (
    name text COLLATE "C",
    version int,
    digest text COLLATE "C" NOT NULL,
    document bytea NOT NULL,
    created_at float8 NOT NULL,
    author text NOT NULL,
    parent text,
    submitted boolean NOT NULL,  -- and not only proposed by a replan, so it can be the latest
    reason bytea NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (name, version),
    UNIQUE (digest, name)
);
CREATE INDEX plans_by_age ON interlock.plans (created_at, number);

-- A worker has three rows, so that its claims, its batches and its renewals never wait for each other.
CREATE TABLE interlock.workers (
    incarnation bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL,
    queues text[] NOT NULL,
    offers text[] NOT NULL,
    concurrency int NOT NULL,
    listed boolean NOT NULL,
    started_at float8 NOT NULL,
    dead boolean NOT NULL DEFAULT false
);

CREATE TABLE interlock.leases (
    incarnation bigint PRIMARY KEY,
    seconds float8 NOT NULL,
    seen_at float8 NOT NULL,
    state text NOT NULL DEFAULT 'active',
    runs int NOT NULL DEFAULT 0,
    calls int NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

-- A dead worker has no fence. `lap` is number / 128: with it in the key, a batch passes at most 128 old
-- versions of the row, however long vacuum is held back.
CREATE TABLE interlock.fences (
    incarnation bigint,
    lap bigint NOT NULL DEFAULT 0,
    number bigint NOT NULL DEFAULT 0,
    reply json,
    PRIMARY KEY (incarnation, lap)
) WITH (fillfactor = 20);

CREATE TABLE interlock.tools (name text COLLATE "C" PRIMARY KEY, description bytea NOT NULL);

-- `kind` is queue, effect or worker; a paused worker drains.
CREATE TABLE interlock.pauses (kind text COLLATE "C", name text COLLATE "C", PRIMARY KEY (kind, name));

-- No index names a column of the summary, so a batch that neither parks nor ends a run updates it in place.
CREATE TABLE interlock.runs (
    number bigint GENERATED ALWAYS AS IDENTITY,
    created_at float8 NOT NULL,
    updated_at float8 NOT NULL,
    ended_at float8,
    owner bigint,
    ready_at float8,  -- when it is claimable without mail, which may be Infinity; null if owned or ended
    wake_at float8,
    last_seq bigint NOT NULL,
    turns bigint NOT NULL DEFAULT 0,
    tokens bigint NOT NULL DEFAULT 0,
    usd float8 NOT NULL DEFAULT 0,
    version int NOT NULL,
    priority int NOT NULL,
    queued boolean NOT NULL,  -- unowned, and not started
    crashed boolean NOT NULL DEFAULT false,
    id text COLLATE "C" PRIMARY KEY,
    plan text COLLATE "C" NOT NULL,
    digest text NOT NULL,
    queue text COLLATE "C" NOT NULL,
    key text COLLATE "C",
    started_by text NOT NULL,
    needs text[] NOT NULL,
    state text NOT NULL DEFAULT 'queued',
    status text,
    reason bytea NOT NULL DEFAULT 'null',
    waiting bytea NOT NULL DEFAULT '[]'
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX runs_by_age ON interlock.runs (created_at, number);
CREATE INDEX runs_ready ON interlock.runs (queue, queued, priority, ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX runs_owned ON interlock.runs (owner) WHERE owner IS NOT NULL;
CREATE INDEX runs_unfinished ON interlock.runs (queued, plan) WHERE ended_at IS NULL;
CREATE INDEX runs_ended ON interlock.runs (ended_at) WHERE ended_at IS NOT NULL;

-- A lane is one range of `runs_ready`. A claim reads only the lanes that it may take from, and starts at
-- their floors, below which lie only entries that vacuum has yet to remove. `sweep` rebuilds both tables.
CREATE TABLE interlock.lanes (
    queue text COLLATE "C",
    queued boolean,
    priority int,
    floor float8 NOT NULL DEFAULT 0,
    used_at float8 NOT NULL DEFAULT interlock.now(),
    PRIMARY KEY (queue, queued, priority)
) WITH (fillfactor = 50);

CREATE TABLE interlock.sweeps (one boolean PRIMARY KEY, at float8 NOT NULL, inbox_floor float8 NOT NULL);
INSERT INTO interlock.sweeps VALUES (true, 0, 0);

CREATE TABLE interlock.keys (
    key text COLLATE "C" PRIMARY KEY,
    run text COLLATE "C" NOT NULL,
    fingerprint text NOT NULL,
    orphaned_at float8
);
CREATE INDEX keys_orphaned ON interlock.keys (orphaned_at) WHERE orphaned_at IS NOT NULL;

CREATE TABLE interlock.chunks (
    first_seq bigint NOT NULL,
    last_seq bigint,
    run text COLLATE "C",
    body bytea NOT NULL,
    PRIMARY KEY (run, last_seq)
);

CREATE TABLE interlock.blobs (digest text COLLATE "C" PRIMARY KEY, body bytea NOT NULL);

CREATE TABLE interlock.blob_uses (
    first_seq bigint NOT NULL,
    run text COLLATE "C",
    digest text COLLATE "C",
    PRIMARY KEY (run, digest)
);
CREATE INDEX blob_uses_by_digest ON interlock.blob_uses (digest);

CREATE TABLE interlock.inbox (
    id bigint GENERATED ALWAYS AS IDENTITY,
    posted_at float8 NOT NULL DEFAULT interlock.now(),
    run text COLLATE "C",
    body bytea NOT NULL,
    PRIMARY KEY (run, id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);
CREATE INDEX inbox_by_age ON interlock.inbox (posted_at);

CREATE TABLE interlock.mail_keys (run text COLLATE "C", key_hash bytea, PRIMARY KEY (run, key_hash));

CREATE TABLE interlock.requests (
    number bigint GENERATED ALWAYS AS IDENTITY,
    created_at float8 NOT NULL,
    expires_at float8,
    id text COLLATE "C" PRIMARY KEY,
    kind text NOT NULL,
    run text COLLATE "C" NOT NULL,
    task bytea NOT NULL,
    body bytea NOT NULL,
    state text NOT NULL DEFAULT 'open',
    answer bytea
);
CREATE INDEX requests_by_run ON interlock.requests (run);
CREATE INDEX requests_open ON interlock.requests (kind, created_at, number) WHERE state = 'open';

-- Locking this row serialises all changes to the resource's queue. No ticket in it has a token below `floor`.
CREATE TABLE interlock.resources (hash bytea PRIMARY KEY, floor bigint NOT NULL DEFAULT 0)
WITH (fillfactor = 70, vacuum_truncate = off);

-- One sequence for all resources, so that tokens go on rising after a resource's row is pruned.
CREATE SEQUENCE interlock.ticket_tokens;

-- One row for each resource of a ticket. Those with a slot hold it, and are always the first in its queue.
CREATE TABLE interlock.tickets (
    ticket bigint,
    token bigint NOT NULL,
    told bigint,  -- the token of the frozen holder that it last heard of
    since float8 NOT NULL,
    place int,
    capacity int NOT NULL,
    slot int,
    frozen boolean NOT NULL DEFAULT false,
    run text COLLATE "C",
    hash bytea NOT NULL,
    resource bytea NOT NULL,
    task bytea NOT NULL,
    PRIMARY KEY (run, ticket, place)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000,
        vacuum_truncate = off);
-- The first two conditions are always true. A query states one of the three to choose its index.
CREATE INDEX tickets_in_order ON interlock.tickets (hash, token) WHERE token > 0;
CREATE INDEX tickets_by_capacity ON interlock.tickets (hash, capacity) WHERE capacity > 0;
CREATE INDEX tickets_frozen ON interlock.tickets (hash) WHERE frozen;

CREATE TABLE interlock.outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    due_at float8 NOT NULL,
    tries int NOT NULL DEFAULT 0,
    body bytea NOT NULL
);
CREATE INDEX outbox_due ON interlock.outbox (due_at);

CREATE TABLE interlock.tokens (
    name text COLLATE "C" PRIMARY KEY,
    secret_hash text COLLATE "C" NOT NULL UNIQUE,
    roles text[] NOT NULL,
    created_at float8 NOT NULL
);

DO $$
BEGIN
    ALTER TABLE interlock.chunks ALTER body SET COMPRESSION lz4;
    ALTER TABLE interlock.blobs ALTER body SET COMPRESSION lz4;
    ALTER TABLE interlock.fences ALTER reply SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;  -- built without lz4: the default is only slower
END $$;
