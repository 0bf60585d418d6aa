package embedded

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withoutPostgres leaves a test no Postgres, downloaded or installed, and returns the empty cache.
func withoutPostgres(t *testing.T) (cache string) {
	cache = t.TempDir()
	replace(t, &pinnedCache, func() (string, error) { return cache, nil })
	replace(t, &postgresInstalls, nil)
	t.Setenv("PATH", t.TempDir())
	return cache
}

func TestPostgresIsAskedOfTheMirrorWhosePasswordIsNeverShown(t *testing.T) {
	withoutPostgres(t)
	asked := make(chan *http.Request, 1)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r
		http.NotFound(w, r)
	}))
	defer mirror.Close()
	t.Setenv("AEP_POSTGRES_MIRROR", strings.Replace(mirror.URL, "//", "//me:hunter2@", 1)+"/repository/central/")

	var logged bytes.Buffer
	_, err := findPostgres(t.Context(), "", true, slog.New(slog.NewTextHandler(&logged, nil)))
	require.ErrorContains(t, err, "AEP_POSTGRES_MIRROR can name another Maven repository): 404")
	assert.NotContains(t, err.Error()+logged.String(), "hunter2")
	request := <-asked
	assert.Regexp(t, `^/repository/central/io/zonky/test/postgres/embedded-postgres-binaries-[\w-]+/18[\d.]+/embedded-postgres-binaries-[\w.-]+\.jar$`, request.URL.Path)
	_, password, _ := request.BasicAuth()
	assert.Equal(t, "hunter2", password)

	t.Setenv("AEP_POSTGRES_MIRROR", "me:hunter2@no-scheme")
	_, err = findPostgres(t.Context(), "", true, quiet)
	require.ErrorContains(t, err, "AEP_POSTGRES_MIRROR")
	assert.NotContains(t, err.Error(), "hunter2")
}
