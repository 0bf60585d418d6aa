package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func (s routes) registerRedaction(r *httpapi.Router) {
	r.Handle(http.MethodGet, "/admin/redaction", s.Manage(s.listRedaction))
	r.Handle(http.MethodGet, "/admin/projects/:id/redaction", s.Manage(s.getRedaction))
	r.Handle(http.MethodPut, "/admin/projects/:id/redaction", s.Manage(s.setRedaction))
}

var redactionRules = fieldRules{
	"fields":   `must be a list of paths, such as ["payload.args.token"]`,
	"patterns": `must be a list such as [{"name":"ssn","regex":"\\d{3}-\\d\\d-\\d{4}"}]`,
	"presets":  `must be a list of names, such as ["credentials"]`,
}

// sender is whose rules a request is about. The built-in project needs the tenant
// named, or rules meant for all could be taken for those of one.
func (s routes) sender(ctx context.Context, c *gin.Context, admin guard.Admin) (settings.Sender, error) {
	project, err := s.findProject(ctx, c, admin)
	tenant := httpapi.Query(c, "tenant")
	sender := settings.Sender{Project: project.ID, Tenant: cmp.Or(tenant, project.Tenant)}
	switch {
	case err != nil:
	case !api.IsName(tenant):
		err = httpapi.BadRequest("tenant " + api.NameRule + ".")
	case project.ID == settings.DefaultProject && tenant == "":
		err = httpapi.BadRequest("The built-in project has rules for each tenant. Name the tenant.")
	case project.ID != settings.DefaultProject && sender.Tenant != project.Tenant:
		err = httpapi.BadRequest("The project belongs to another tenant.")
	default:
		err = admin.Check(sender.Tenant)
	}
	return sender, err
}

// rulesETag names one state of a sender's rules, given as they are stored.
func rulesETag(stored string) string {
	if stored == "" {
		return `"none"`
	}
	return fmt.Sprintf(`"%.16x"`, sha256.Sum256([]byte(stored)))
}

// ifMatch reports whether a request's If-Match, if it has one, allows it to
// replace what has an ETag. A proxy that compresses replies puts W/ before their tags.
func ifMatch(header http.Header, etag string) bool {
	lines := header.Values("If-Match")
	return len(lines) == 0 || slices.ContainsFunc(strings.Split(strings.Join(lines, ","), ","), func(given string) bool {
		given = strings.TrimPrefix(strings.TrimSpace(given), "W/")
		return given == etag || given == "*"
	})
}

func parseRules(stored string) (rules redact.Rules, err error) {
	err = json.Unmarshal([]byte(cmp.Or(stored, "{}")), &rules)
	return rules, err
}

type ruleSetJSON struct {
	ProjectID string       `json:"projectId"`
	TenantID  string       `json:"tenantId"`
	Rules     redact.Rules `json:"rules"`
	ETag      string       `json:"etag"`
}

func (s routes) listRedaction(c *gin.Context, admin guard.Admin) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	stored, err := s.settings.RedactionRules(ctx)
	if err != nil {
		return api.StoreFailure(err)
	}
	maps.DeleteFunc(stored, func(sender settings.Sender, _ string) bool { return !admin.Administers(sender.Tenant) })
	senders := slices.SortedFunc(maps.Keys(stored), func(a, b settings.Sender) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Project, b.Project))
	})
	sets := make([]ruleSetJSON, len(senders))
	for i, sender := range senders {
		rules, err := parseRules(stored[sender])
		if err != nil {
			return err
		}
		sets[i] = ruleSetJSON{ProjectID: sender.Project, TenantID: sender.Tenant, Rules: rules, ETag: rulesETag(stored[sender])}
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"ruleSets": sets})
}

func (s routes) getRedaction(c *gin.Context, admin guard.Admin) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	sender, err := s.sender(ctx, c, admin)
	if err != nil {
		return err
	}
	stored, err := s.settings.RedactionRules(ctx)
	if err != nil {
		return api.StoreFailure(err)
	}
	rules, err := parseRules(stored[sender])
	if err != nil {
		return err
	}
	c.Header("ETag", rulesETag(stored[sender]))
	return httpapi.JSON(c, http.StatusOK, rules)
}

func readRules(c *gin.Context) (rules redact.Rules, err error) {
	if err := redactionRules.read(c, &rules, `{"presets":["credentials"]}`); err != nil {
		return rules, err
	}
	if _, err := redact.Compile(rules); err != nil {
		return rules, httpapi.NewError(http.StatusBadRequest, err.Error())
	}
	// Compile also judges the rules that are stored, so it cannot come to refuse these.
	for i, p := range rules.Patterns {
		if strings.Contains(p.Regex, "\b") {
			return rules, httpapi.NewError(http.StatusBadRequest,
				fmt.Sprintf(`patterns[%d] has a backspace, which is what \b means in JSON; write \\b for a word boundary`, i))
		}
	}
	return rules, nil
}

func (s routes) setRedaction(c *gin.Context, admin guard.Admin) error {
	rules, err := readRules(c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	sender, err := s.sender(ctx, c, admin)
	if err != nil {
		return err
	}
	var text []byte
	if !rules.Empty() {
		text, err = json.Marshal(rules)
		if err != nil {
			return err
		}
	}
	err = s.settings.SetRedactionRules(ctx, sender, string(text), func(current string) bool { return ifMatch(c.Request.Header, rulesETag(current)) })
	if errors.Is(err, settings.ErrRulesChanged) {
		return httpapi.Refusal(http.StatusPreconditionFailed, "The rules are no longer those that If-Match names, so nothing was changed. Read them again.")
	} else if err != nil {
		return api.StoreFailure(err)
	}
	// Only their numbers are logged, since a pattern can spell a secret.
	detail := fmt.Sprintf("presets: %d, fields: %d, patterns: %d", len(rules.Presets), len(rules.Fields), len(rules.Patterns))
	s.LogChange(c, api.Change{Tenant: sender.Tenant, Action: "redaction.changed", Subject: sender.Project, Detail: detail})
	if err := s.Keys.Refresh(); err != nil {
		return api.StoreFailure(err)
	}
	c.Header("ETag", rulesETag(string(text)))
	return httpapi.JSON(c, http.StatusOK, rules)
}
