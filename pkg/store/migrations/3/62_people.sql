CREATE TABLE tenant_members (
    id       uuid        PRIMARY KEY DEFAULT gen_random_uuid(),
    tenant   text COLLATE "C" NOT NULL,
    email    text COLLATE "C" NOT NULL, -- in lower case
    role     text        NOT NULL,
    added_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (tenant, email)
);
CREATE TRIGGER changed BEFORE INSERT OR UPDATE OR DELETE ON tenant_members EXECUTE FUNCTION change_settings_version();

-- A row for each browser in which someone is signed in. Roles are worked out at each request.
CREATE TABLE sign_ins (
    id            uuid        PRIMARY KEY,
    hash          bytea       NOT NULL UNIQUE, -- SHA-256 of the cookie
    issuer        text        NOT NULL,
    subject       text        NOT NULL,
    email         text        NOT NULL,        -- empty unless the provider vouches for it
    groups        text[]      NOT NULL,        -- only those that give a role
    expires_at    timestamptz NOT NULL,
    sealed_secret bytea,                       -- the provider's refresh token, encrypted under SECRETS_KEY
    checked_at    timestamptz NOT NULL DEFAULT now()
);
CREATE TRIGGER changed BEFORE INSERT OR UPDATE OF email, groups OR DELETE ON sign_ins EXECUTE FUNCTION change_settings_version();

-- A deleted project keeps its row, so that its events are still pruned.
ALTER TABLE projects ADD deleted_at timestamptz;
