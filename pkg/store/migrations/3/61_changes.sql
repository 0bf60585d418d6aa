-- Who changed which setting. No row holds a secret, or any text of an event.
CREATE TABLE changes (
    seq         bigint      GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    made_at     timestamptz NOT NULL DEFAULT now(),
    tenant      text COLLATE "C" NOT NULL,
    author_kind text        NOT NULL,
    author      text        NOT NULL,
    action      text        NOT NULL,
    subject     text        NOT NULL,
    detail      text        NOT NULL
);
CREATE INDEX changes_tenant ON changes (tenant, seq);
