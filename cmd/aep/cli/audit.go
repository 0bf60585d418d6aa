package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/export/audit"
)

var errNoPDF = errors.New("PDF reports are not built; a bundle is JSON")

func (a *app) auditCommand() *cobra.Command {
	render := &cobra.Command{
		Use: "render", Hidden: true, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error { return errNoPDF },
	}
	return parent("audit", "Sign a session's events, and check that a bundle is unchanged", a.auditExportCommand(), a.auditVerifyCommand(), render)
}

func auditSecret() (string, error) {
	secret := config.LoadAuditSecret(os.Getenv)
	if secret == "" {
		return "", withAdvice(errors.New("AUDIT_SIGNING_SECRET is not set"), "Bundles are signed and verified with the same secret. `openssl rand -hex 32` makes one,\n"+
			"and `aep dev` keeps its own in .aep/audit-signing.secret.")
	}
	return secret, nil
}

func (a *app) auditExportCommand() *cobra.Command {
	var filter aep.EventFilter
	var path string
	var allowEmpty, pdf bool
	cmd := &cobra.Command{
		Use:     "export SESSION",
		Short:   "Save a session's events as a bundle, signed here with AUDIT_SIGNING_SECRET",
		Example: "  aep audit export ses_1 --out ses_1.audit.json",
		Args: func(cmd *cobra.Command, args []string) error {
			if pdf {
				return errNoPDF
			}
			return takes("session id")(cmd, args)
		},
		ValidArgsFunction: a.completeIDs(sessionID),
		RunE: a.run(func(ctx context.Context, args []string) error {
			return a.exportBundle(ctx, args[0], filter, allowEmpty, path)
		}),
	}
	cmd.Flags().StringVar(&path, "out", "", "write to this `file` instead of standard output")
	cmd.Flags().BoolVar(&allowEmpty, "allow-empty", false, "sign a bundle even if it has no events")
	cmd.Flags().BoolVar(&pdf, "pdf", false, "")
	_ = cmd.Flags().MarkHidden("pdf")
	eventFilterFlags(cmd, &filter)
	return cmd
}

func (a *app) exportBundle(ctx context.Context, id string, filter aep.EventFilter, allowEmpty bool, path string) error {
	secret, err := auditSecret()
	if err != nil {
		return err
	}
	client, session, err := a.sessionToExport(ctx, id)
	if err != nil && (!allowEmpty || !errors.Is(err, aep.ErrNotFound)) {
		return notFound(err, "session", id)
	}
	bundle := audit.Bundle{Tenant: session.TenantID, Scope: audit.Scope{SessionID: id, TraceID: session.TraceID}, At: time.Now()}
	bundle.Events = func(visit func([]byte) error) error {
		empty := true
		for event, err := range client.Events(ctx, id, filter) {
			empty = false
			if err == nil {
				err = visit(event.JSON)
			}
			if err != nil {
				return err
			}
		}
		if empty && !allowEmpty {
			return withAdvice(errors.New("no event passes the filters"), "Add --allow-empty to sign a bundle with none.")
		}
		return nil
	}
	content, writer := io.Pipe()
	defer content.Close()
	go func() {
		buffer := bufio.NewWriter(writer)
		err := bundle.Write(buffer, secret)
		if err == nil {
			err = buffer.Flush()
		}
		writer.CloseWithError(err)
	}()
	return a.deliver(path, content)
}

func (a *app) auditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check a bundle with AUDIT_SIGNING_SECRET, offline; exits 1 if it was changed",
		Args:  takes("file"),
	}
	cmd.RunE = a.run(func(_ context.Context, args []string) error {
		secret, err := auditSecret()
		if err != nil {
			return err
		}
		in := cmd.InOrStdin()
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			in = file
		}
		verdict, err := audit.Verify(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), secret)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return a.showVerdict(verdict)
	})
	return cmd
}

func (a *app) showVerdict(v audit.Verdict) error {
	switch m := v.Manifest; {
	case a.json:
		if err := a.out.JSON(v); err != nil {
			return err
		}
	case v.Valid:
		scope := "session " + m.Scope.SessionID
		if m.Scope.SessionID == "" {
			scope = "workflow " + m.Scope.TraceID
		}
		a.out.Printf("%s %s of %s, tenant %s, exported %s.\n", terminal.Green.Of("Valid:"), terminal.Count(m.EventCount, "event"), scope, m.Tenant, m.ExportedAt)
	default:
		a.out.Printf("%s\n", terminal.Red.Of("Not valid:"))
		for _, problem := range v.Problems {
			a.out.Printf("  %s\n", problem)
		}
	}
	if !v.Valid {
		return exitError(1)
	}
	return nil
}
