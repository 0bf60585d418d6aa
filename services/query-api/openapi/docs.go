package openapi

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
	swaggerui "github.com/swaggest/swgui/v5/static"
	"github.com/vearutop/statigz"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// Every URL in the page is relative, so that it works behind a proxy's path prefix.
const (
	docsScript = `SwaggerUIBundle({
  url: new URL("openapi.json", document.baseURI).href,
  dom_id: "#api",
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
})`
	docsPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<base href="%s">
<title>AEP Pipeline API</title>
<link rel="icon" href="docs/favicon-32x32.png">
<link rel="stylesheet" href="docs/swagger-ui.css">
<main id="api"></main>
<script src="docs/swagger-ui-bundle.js"></script>
<script>` + docsScript + `</script>
</html>
`
)

// Register adds /openapi.json and /docs, the page that shows it.
func Register(r *httpapi.Router) {
	r.Handle(http.MethodGet, "/openapi.json", func(c *gin.Context) error {
		document, err := JSON()
		if err != nil {
			return err
		}
		httpapi.RawJSON(c, http.StatusOK, document)
		return nil
	})
	r.Handle(http.MethodGet, "/docs", docsPageHandler())
	r.Handle(http.MethodGet, "/docs/:asset", docsAssetHandler())
}

func docsPageHandler() httpapi.Handler {
	// People paste tokens into this page, so it may talk to this origin only.
	scriptHash := sha256.Sum256([]byte(docsScript))
	policy := "default-src 'none'; script-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(scriptHash[:]) + "'; " +
		"style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'"

	return func(c *gin.Context) error {
		// The router drops a trailing slash, but the browser resolves URLs against it.
		root := "./"
		if path, _, _ := strings.Cut(c.Request.RequestURI, "?"); strings.HasSuffix(path, "/") {
			root = "../"
		}
		c.Header("Content-Security-Policy", policy)
		c.Data(http.StatusOK, "text/html; charset=utf-8", fmt.Appendf(nil, docsPage, root))
		return nil
	}
}

func docsAssetHandler() httpapi.Handler {
	assets := http.StripPrefix("/docs", statigz.FileServer(swaggerui.FS))
	return func(c *gin.Context) error {
		switch c.Param("asset") {
		case "swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png":
			assets.ServeHTTP(c.Writer, c.Request)
			return nil
		}
		return httpapi.Refusal(http.StatusNotFound, "The page at /docs has no such file.")
	}
}
