package web

import (
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// openLangfuseLink leads from the address that Langfuse's SDKs make for a trace to its page.
func openLangfuseLink(c *gin.Context) error {
	query := url.Values{"tenant": {httpapi.Param(c, "tenant")}, "id": {httpapi.Param(c, "id")}}
	c.Header("Location", "../../../dashboard#/workflows?"+query.Encode()) // relative, for a proxy's path prefix
	c.Status(http.StatusFound)
	return nil
}
