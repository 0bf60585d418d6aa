package config

import (
	"errors"
	"net/url"
)

// LoadPostgresMirror reads the Maven repository that the embedded Postgres is downloaded from.
// It stands apart from Load because tests start that Postgres without a server.
func LoadPostgresMirror(getenv func(string) string) (*url.URL, error) {
	e := &environment{getenv: getenv}
	central := &url.URL{Scheme: "https", Host: "repo1.maven.org", Path: "/maven2"}
	mirror := read(e, "AEP_POSTGRES_MIRROR", central, func(text string) (*url.URL, error) {
		mirror := webURL(text)
		if mirror == nil {
			return nil, errors.New("must be the URL of a Maven repository, such as " + central.String())
		}
		return mirror, nil
	})
	return mirror, errors.Join(e.problems...)
}
