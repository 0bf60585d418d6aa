package guard

import (
	"cmp"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
)

// Author is who made a request, as others are told.
type Author struct {
	// Kind keeps a key whose label is an e-mail address from passing for a person.
	Kind string
	Name string
}

var (
	adminTokenAuthor = Author{Kind: "admin_token", Name: "admin token"}
	ownerAuthor      = Author{Kind: "owner", Name: "owner"}
)

// KeyAuthor names a key by its label, or failing that by its prefix or id.
func KeyAuthor(key *auth.Key) Author {
	return Author{Kind: "api_key", Name: cmp.Or(key.Label, key.Prefix, key.ID.String())}
}
