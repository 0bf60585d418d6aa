package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const welcomeText = `
AEP Pipeline is ready.

  URL       %[1]s
  Dashboard %[6]s
  API docs  %[1]s/docs
  OTLP      %[1]s (HTTP), %[5]s (gRPC)
  API key   %[2]s
  Data      %[3]s
%[7]s
Send an event:

  curl %[1]s/events -H 'Authorization: Bearer %[2]s' -d '%[4]s'

Read it back:

  curl %[1]s/sessions/hello/events -H 'Authorization: Bearer %[2]s'

`

const ownerText = `
The dashboard's link signs you in as the owner, so keep it to yourself.
The admin token is in %s.
`

// welcome prints how to use the server, and returns the key that it printed.
func (p *process) welcome(ctx context.Context, dir *embedded.Dir, addr net.Addr, out io.Writer) (key string, err error) {
	key, err = retry.Forever(ctx, p.log, "make the first API key", func() (string, error) { return p.devKey(ctx, dir) })
	if err != nil {
		return "", err
	}
	event := fmt.Sprintf(
		`{"specversion":%q,"id":"evt_%s","time":%q,"source":"agent://me","type":%q,"session_id":"hello","trace_id":"hello","payload":{"task":"Say hello"}}`,
		aep.SpecVersion, uuid.NewString()[:8], time.Now().UTC().Format(time.RFC3339), aep.TaskCreated)
	dashboard, ownerNote := cmp.Or(p.cfg.PublicURL, baseURL(addr))+"/dashboard", ""
	if p.cfg.OwnerCode != "" {
		// A browser sends what follows the # to no server, and in no Referer.
		dashboard += "#owner=" + p.cfg.OwnerCode
		ownerNote = fmt.Sprintf(ownerText, filepath.Join(dir.Path, adminTokenName+".secret"))
	}
	_, _ = fmt.Fprintf(out, welcomeText, baseURL(addr), key, dir.Path, event, baseURL(p.grpcListener.Addr()), dashboard, ownerNote)
	return key, nil
}

// devKey returns the key that the data directory keeps, so that the same one
// works after a restart. One that was revoked stays so, and the next takes over.
func (p *process) devKey(ctx context.Context, dir *embedded.Dir) (string, error) {
	for n := 1; ; n++ {
		key, err := dir.Secret("api-key-"+strconv.Itoa(n), auth.GenerateKey)
		if err != nil {
			return "", retry.Stop(err)
		}
		_, err = p.keys.Lookup(key)
		switch {
		case errors.Is(err, auth.ErrRevokedKey):
			continue
		case errors.Is(err, auth.ErrUnknownKey):
			spec := auth.KeySpec{Tenant: settings.DefaultTenant, Project: settings.DefaultProject, Label: "aep dev", Scopes: []string{auth.ScopeRead, auth.ScopeWrite}}
			spec.Hash, spec.Prefix = auth.Fingerprint(key)
			_, err = p.keys.Create(ctx, spec)
		}
		return key, err
	}
}

func baseURL(addr net.Addr) string {
	at, _ := netip.ParseAddrPort(addr.String())
	if at.Addr().IsUnspecified() || at.Addr() == netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return fmt.Sprintf("http://localhost:%d", at.Port())
	}
	return "http://" + at.String()
}
