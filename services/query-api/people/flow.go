package people

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

const (
	callbackPath = "/auth/callback"
	// attemptTTL is how long a person has at the provider's pages.
	attemptTTL = 15 * time.Minute
)

// A problem is why a sign-in failed. The dashboard has words for each.
type problem string

const (
	problemExpired     problem = "expired"
	problemDenied      problem = "denied"
	problemProvider    problem = "provider"
	problemUnavailable problem = "unavailable"
	problemNoRole      problem = "no_role"
	problemNoEmail     problem = "no_email"
)

// attempt is a sign-in that is under way. The browser keeps it, sealed, in a cookie named
// after its state. So any pod can finish it, no other browser can, and each tab has its own.
type attempt struct {
	Nonce, Verifier string
	// View is the part of the dashboard's address from its #, or "".
	View    string
	Expires time.Time
}

func attemptCookie(state string) string { return "aep_attempt_" + state }

// isView keeps a view to what a browser would write, and short enough for a cookie.
var isView = regexp.MustCompile(`^#/[!-~]{0,1000}$`).MatchString

func (s routes) withProvider(h httpapi.Handler) httpapi.Handler {
	return func(c *gin.Context) error {
		if s.Config.OIDC.Issuer == "" {
			return httpapi.Refusal(http.StatusNotFound, "This server has no provider to sign in with. Start it with OIDC_ISSUER set.")
		}
		c.Header("Cache-Control", "no-store")
		c.Header("Referrer-Policy", "no-referrer")
		return h(c)
	}
}

// begin sends the browser to the provider.
func (s routes) begin(c *gin.Context) error {
	state, a := rand.Text(), attempt{Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Expires: time.Now().Add(attemptTTL)}
	if view := httpapi.Query(c, "view"); isView(view) {
		a.View = view
	}
	client, err := s.provider.client(c.Request.Context())
	if err != nil {
		return s.toDashboard(c, a.View, problemProvider, err)
	}
	text, err := json.Marshal(a)
	if err != nil {
		return err
	}
	s.Guards.SetCookie(c, attemptCookie(state), base64.RawURLEncoding.EncodeToString(s.Keys.Seal(string(text), attemptCookie(state))), attemptTTL)
	options := []oauth2.AuthCodeOption{oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)}
	if httpapi.Query(c, "again") == "true" {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return redirect(c, client.oauth.AuthCodeURL(state, options...))
}

// finish takes the browser back from the provider.
func (s routes) finish(c *gin.Context) error {
	a, ok := s.takeAttempt(c)
	if !ok {
		return s.toDashboard(c, "", problemExpired, errors.New("the browser has no attempt with this state"))
	}
	failure, err := s.signIn(c, a)
	return s.toDashboard(c, a.View, failure, err)
}

func (s routes) takeAttempt(c *gin.Context) (a attempt, ok bool) {
	name := attemptCookie(httpapi.Query(c, "state"))
	sealed, _ := base64.RawURLEncoding.DecodeString(s.Guards.Cookie(c, name)) // what is damaged does not open
	text, err := s.Keys.Open(sealed, name)
	if err != nil {
		return a, false
	}
	s.Guards.SetCookie(c, name, "", 0)
	err = json.Unmarshal([]byte(text), &a)
	return a, err == nil && time.Now().Before(a.Expires)
}

func (s routes) signIn(c *gin.Context, a attempt) (problem, error) {
	if refusal := httpapi.Query(c, "error"); refusal != "" {
		return problemDenied, fmt.Errorf("the provider answered %.64q: %.200q", refusal, httpapi.Query(c, "error_description"))
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), providerTimeout)
	defer cancel()
	account, refreshToken, err := s.provider.exchange(ctx, httpapi.Query(c, "code"), a)
	if err != nil {
		return problemProvider, err
	}
	// The person may have been made a member on another pod a moment ago.
	if err := s.Keys.Refresh(); err != nil {
		return problemUnavailable, err
	}
	switch hasRole := s.Guards.Grants(account).Anywhere(role.Viewer); {
	case !hasRole && account.Email == "":
		return problemNoEmail, fmt.Errorf("subject %q has no verified e-mail address, and no group that gives a role", account.Subject)
	case !hasRole:
		return problemNoRole, fmt.Errorf("%q is no member, and has no group that gives a role", account.Email)
	}
	if err := s.startSession(c, account, refreshToken, s.Config.OIDC.SessionTTL); err != nil {
		return problemUnavailable, err
	}
	s.Log.Info("signed in", "subject", account.Subject, "email", account.Email)
	return "", nil
}

// toDashboard tells the person the kind of problem, if there was one, and the log its cause.
func (s routes) toDashboard(c *gin.Context, view string, failure problem, cause error) error {
	address := s.Config.PublicURL + "/dashboard"
	if failure != "" {
		s.Log.Warn("sign-in failed", "problem", failure, "error", cause)
		address += "?problem=" + string(failure)
	}
	return redirect(c, address+view)
}

func redirect(c *gin.Context, address string) error {
	c.Header("Location", address)
	c.Status(http.StatusFound)
	return nil
}
