CREATE INDEX readers_unsettled ON readers (id) WHERE unsettled = 1;
