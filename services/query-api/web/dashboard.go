// Package web serves the dashboard, whose source and build are beside it.
package web

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"
	"github.com/vearutop/statigz"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// The build is committed, so that Go alone builds the product.
var (
	//go:embed dist/index.html
	dashboardPage []byte
	//go:embed dist/dashboard
	dashboardAssets embed.FS
)

const (
	dashboardRoot   = "dist"
	dashboardPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
		"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// Register adds the page and its files. They hold no data, so they have no guard.
func Register(r *httpapi.Router) {
	r.Handle(http.MethodGet, "/dashboard", getDashboard)
	r.Handle(http.MethodGet, "/dashboard.html", getDashboard)
	r.Handle(http.MethodGet, "/dashboard/:asset", getDashboardAsset)
	r.Handle(http.MethodGet, "/project/:tenant/traces/:id", openLangfuseLink)
}

func getDashboard(c *gin.Context) error {
	// The address may hold a token.
	c.Header("Referrer-Policy", "no-referrer")
	c.Header("Cache-Control", "no-store")
	// The page's URLs are relative, for the sake of a proxy's path prefix, and a
	// trailing slash would shift them. http.Redirect would make this one absolute.
	if path, _, _ := strings.Cut(c.Request.RequestURI, "?"); strings.HasSuffix(path, "/") {
		c.Header("Location", strings.TrimSuffix("../dashboard?"+c.Request.URL.RawQuery, "?"))
		c.Status(http.StatusFound)
		return nil
	}
	c.Header("Content-Security-Policy", dashboardPolicy)
	c.Data(http.StatusOK, "text/html; charset=utf-8", dashboardPage)
	return nil
}

// assetServer compresses the files when the first one is asked for, not at start-up.
var assetServer = sync.OnceValue(func() http.Handler {
	return statigz.FileServer(dashboardAssets, statigz.FSPrefix(dashboardRoot), statigz.EncodeOnInit)
})

func getDashboardAsset(c *gin.Context) error {
	if _, err := fs.Stat(dashboardAssets, dashboardRoot+"/dashboard/"+c.Param("asset")); err != nil {
		return httpapi.Refusal(http.StatusNotFound, "The dashboard has no such file. Reload the page.")
	}
	// Each name holds a hash of the content.
	c.Header("Cache-Control", "public, max-age=31536000, immutable")
	assetServer().ServeHTTP(c.Writer, c.Request)
	return nil
}
