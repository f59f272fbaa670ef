-- What the database has seen of its users' clocks. It has one row at most.
CREATE TABLE clock_record (
    id BIGINT PRIMARY KEY,
    started_at BIGINT NOT NULL,
    read_at BIGINT NOT NULL,
    doubted BIGINT NOT NULL,
    doubted_since BIGINT NOT NULL,
    stopwatch BIGINT NOT NULL
);

-- How far each log had come when the stopwatch of clock_record showed this. It gives rows an age
-- that does not depend on the clock that dated them.
CREATE TABLE log_marks (
    log TEXT NOT NULL,
    position BIGINT NOT NULL,
    stopwatch BIGINT NOT NULL,
    PRIMARY KEY (log, position)
) WITHOUT ROWID;

-- The events of each kind in consecutive stretches of the outbox that a webhook has yet to reach.
CREATE TABLE event_tallies (
    after_position BIGINT NOT NULL,
    last_position BIGINT NOT NULL,
    kind TEXT NOT NULL,
    events BIGINT NOT NULL,
    PRIMARY KEY (after_position, kind)
) WITHOUT ROWID;

-- How many rows of deliveries are its own.
ALTER TABLE webhooks ADD COLUMN delivery_count BIGINT NOT NULL DEFAULT 0;
UPDATE webhooks SET delivery_count = (SELECT count(*) FROM deliveries WHERE webhook = webhooks.id);
