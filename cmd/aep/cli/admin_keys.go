package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
)

const keysPath = "/admin/keys"

type keySpec struct {
	Tenant    string   `json:"tenantId"`
	Project   string   `json:"projectId,omitempty"`
	Label     string   `json:"label"`
	Scopes    []string `json:"scopes,omitempty"`
	Secret    string   `json:"hmacSecret,omitempty"`
	RateLimit *int     `json:"rateLimitRpm,omitempty"`
}

type apiKey struct {
	Key       string   `json:"key"`
	ID        string   `json:"id"`
	Prefix    string   `json:"keyPrefix"`
	Tenant    string   `json:"tenantId"`
	Project   string   `json:"projectId"`
	Label     string   `json:"label"`
	Scopes    []string `json:"scopes"`
	Signing   bool     `json:"signingEnabled"`
	CreatedAt string   `json:"createdAt"`
	RevokedAt string   `json:"revokedAt"`
}

func (a *app) keysCommand() *cobra.Command {
	return parent("keys", "Create, list and revoke API keys",
		a.createKeyCommand(),
		&cobra.Command{Use: "list", Short: "List keys, newest first", Args: takes(), RunE: a.run(a.listKeys)},
		a.revokeKeyCommand(),
	)
}

func (a *app) createKeyCommand() *cobra.Command {
	var spec keySpec
	var rateLimit int
	cmd := &cobra.Command{
		Use:     "create --label NAME",
		Short:   "Create a key, and show it this once",
		Example: "  export AEP_API_KEY=$(aep admin keys create --label planner --tenant-id acme)",
		Args:    takes(),
		PreRunE: refuseEmpty("tenant-id", "project", "secret"),
	}
	flags := cmd.Flags()
	flags.StringVar(&spec.Label, "label", "", "a `name` for lists (required)")
	flags.StringVar(&spec.Tenant, "tenant-id", "", `the key's `+"`tenant`"+` (default "default")`)
	flags.StringVar(&spec.Project, "project", "", "an existing project's `id`")
	flags.StringSliceVar(&spec.Scopes, "scopes", []string{"read", "write"}, "the key's `scopes`")
	flags.StringVar(&spec.Secret, "secret", "", "require events to be signed with this HMAC `secret`")
	flags.IntVar(&rateLimit, "rate-limit", 0, "`requests` a minute, 0 for no limit (default the server's)")

	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		if spec.Label == "" {
			return usageError(cmd, errors.New("missing --label"))
		}
		if len(spec.Scopes) == 0 {
			return usageError(cmd, errors.New("--scopes is empty; give read, write or both"))
		}
		for i, scope := range spec.Scopes {
			spec.Scopes[i] = strings.TrimSpace(scope)
		}
		if flags.Changed("rate-limit") {
			spec.RateLimit = &rateLimit
		}
		spec.Tenant = cmp.Or(spec.Tenant, a.tenant, "default")
		return showReply(ctx, a, call{admin: true, method: http.MethodPost, path: keysPath, body: spec}, func(key apiKey) {
			a.note("Created key %s for tenant %s, in project %s. It is shown only this once:", key.ID, key.Tenant, key.Project)
			a.out.Printf("%s\n", bold(key.Key))
		})
	})
	return cmd
}

func (a *app) listKeys(ctx context.Context, _ []string) error {
	type reply struct {
		Keys []apiKey `json:"keys"`
	}
	return showReply(ctx, a, call{admin: true, path: keysPath}, func(r reply) {
		table := a.out.Table("ID", "PREFIX", "TENANT", "SCOPES", "STATE", "CREATED", "LABEL", "PROJECT")
		for _, key := range r.Keys {
			state := terminal.Green.Of("active")
			if key.RevokedAt != "" {
				state = terminal.Red.Of("revoked")
			} else if key.Signing {
				state.Text += ",signed"
			}
			table.Row(plain(key.ID), plain(key.Prefix), plain(key.Tenant), plain(strings.Join(key.Scopes, ",")),
				state, a.showTime(key.CreatedAt, time.DateOnly), plain(key.Label), plain(key.Project))
		}
		table.End()
		if len(r.Keys) == 0 {
			a.note("No keys yet. `aep admin keys create --label NAME` makes one.")
		}
	})
}

func (a *app) revokeKeyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete ID", Aliases: []string{"revoke"}, Short: "Revoke a key, and disable its webhooks", Args: takes("key's id")}
	keepWebhooks := cmd.Flags().Bool("keep-webhooks", false, "go on calling the key's webhooks")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error { return a.revokeKey(ctx, args[0], *keepWebhooks) })
	return cmd
}

func (a *app) revokeKey(ctx context.Context, id string, keepWebhooks bool) error {
	const advice = "`aep admin keys list` shows each key's id."
	if strings.HasPrefix(id, "aep_") { // not sent, since URLs are logged
		return withAdvice(errors.New("that is a key or its prefix, not its id"), advice)
	}
	request := call{admin: true, method: http.MethodDelete, path: keysPath + "/" + url.PathEscape(id)}
	if keepWebhooks {
		request.query = url.Values{"keepWebhooks": {"true"}}
	}
	err := showReply(ctx, a, request, func(r webhookList) {
		a.out.Printf("Revoked key %s.\n", id)
		if len(r.Webhooks) == 0 {
			return
		}
		a.printWebhooks(r.Webhooks...)
		if !keepWebhooks {
			a.note("Its webhooks are disabled. `aep admin webhooks enable ID` starts one again.")
		}
	})
	return unknownID(err, "key", id, advice)
}
