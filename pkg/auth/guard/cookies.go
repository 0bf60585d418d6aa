package guard

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

const sessionCookie = "aep_session"

// SetSession gives a browser its cookie, or with "" takes it away.
func (g *Guards) SetSession(c *gin.Context, cookie string, ttl time.Duration) {
	g.SetCookie(c, sessionCookie, cookie, ttl)
}

// Cookie returns what SetCookie set, or "".
func (g *Guards) Cookie(c *gin.Context, name string) string {
	value, _ := c.Cookie(g.cookieName(c, name))
	return value
}

// SetCookie sets one that scripts cannot read, or with "" deletes it. It is Lax so that it comes back from the provider.
func (g *Guards) SetCookie(c *gin.Context, name, value string, ttl time.Duration) {
	maxAge := httpapi.Seconds(ttl)
	if value == "" {
		maxAge = -1
	}
	http.SetCookie(c.Writer, &http.Cookie{
		Name: g.cookieName(c, name), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, Secure: g.usesHTTPS(), SameSite: http.SameSiteLaxMode,
	})
}

func (g *Guards) usesHTTPS() bool {
	return strings.HasPrefix(strings.ToLower(g.cfg.PublicURL), "https:")
}

func (g *Guards) cookieName(c *gin.Context, name string) string {
	switch {
	case g.usesHTTPS(): // browsers let no sibling domain set a cookie of this name
		return "__Host-" + name
	case g.cfg.Dev: // a host's ports share their cookies, and each may have an `aep dev`
		return name + "_" + (&url.URL{Host: c.Request.Host}).Port()
	}
	return name
}
