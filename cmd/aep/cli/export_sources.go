package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
)

// eventSource is where a bulk export reads.
type eventSource interface {
	// tenants fails if all is set and the caller sees only its own.
	tenants(ctx context.Context, all bool) ([]string, error)
	each(ctx context.Context, tenant string, runs aep.Filter, window aep.Window, visit func(event []byte) error) error
	// eachScore visits those of the runs and of their conversations. The window goes by a score's own time.
	eachScore(ctx context.Context, tenant string, runs aep.Filter, window aep.Window, visit func(*aep.Score) error) error
}

type databaseSource struct{ store *store.Store }

// openDatabase also opens the bucket that older events may have been moved to.
func openDatabase(url string) (*store.Store, error) {
	blocks, err := config.LoadBlocks(os.Getenv)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(url)
	if err != nil {
		return nil, err
	}
	if err := db.UseObjects(blocks); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (d databaseSource) tenants(ctx context.Context, _ bool) (names []string, err error) {
	totals, err := reports.New(d.store).Tenants(ctx, record.AllTenants)
	if err != nil {
		return nil, withAdvice(err, "Check DATABASE_URL, or unset it to read through the server.")
	}
	for _, t := range totals {
		names = append(names, t.Tenant)
	}
	return names, nil
}

func (d databaseSource) each(ctx context.Context, tenant string, runs aep.Filter, w aep.Window, visit func([]byte) error) error {
	chosen, err := filter.Of(runs)
	if err != nil {
		return err
	}
	return events.New(d.store).OfTenant(ctx, tenant, chosen, storeWindow(w), visit)
}

func (d databaseSource) eachScore(ctx context.Context, tenant string, runs aep.Filter, w aep.Window, visit func(*aep.Score) error) error {
	chosen, err := filter.Of(runs)
	if err != nil {
		return err
	}
	choice := scores.Choice{Tenant: tenant, Filter: chosen, Window: storeWindow(w)}
	return scores.New(d.store).Each(ctx, choice, func(s *scores.Scored) error { return visit(&s.Score.Score) })
}

func storeWindow(w aep.Window) store.Window {
	return store.Window{Since: cmp.Or(w.Since, store.AllTime.Since), Until: cmp.Or(w.Until, store.AllTime.Until)}
}

type serverSource struct{ app *app }

func (s serverSource) tenants(ctx context.Context, all bool) (names []string, err error) {
	client, err := s.app.client(aep.WithCompleteReads())
	if err != nil {
		return nil, err
	}
	var reply struct {
		Credential string `json:"credential"`
		Tenants    []struct {
			ID string `json:"tenant_id"`
		} `json:"tenants"`
	}
	for _, path := range []string{"/whoami", "/tenants"} {
		if err := client.Do(ctx, http.MethodGet, path, nil, nil, &reply); err != nil {
			return nil, err
		}
	}
	if all && reply.Credential == "api_key" {
		return nil, withAdvice(errors.New("an API key reads only its own tenant"), "To export all, give the dashboard token as AEP_API_KEY, or set DATABASE_URL.")
	}
	for _, t := range reply.Tenants {
		names = append(names, t.ID)
	}
	return names, nil
}

func (s serverSource) each(ctx context.Context, tenant string, runs aep.Filter, window aep.Window, visit func([]byte) error) error {
	client, err := s.app.client(aep.WithCompleteReads(), aep.WithTenant(tenant))
	if err != nil {
		return err
	}
	download, err := client.ExportRuns(ctx, runs, window)
	if err != nil {
		return err
	}
	defer download.Close()
	lines := bufio.NewScanner(download)
	// What the server adds to an event can take it past the limit of what is sent.
	lines.Buffer(make([]byte, 64<<10), 4*aep.MaxEventBytes)
	for lines.Scan() {
		if event := jsontext.Value(lines.Bytes()); event.Kind() != '{' {
			return errors.New("the server's reply is not JSONL")
		}
		// A broken download ends with half a line, and the break is the cause to report.
		if err := visit(lines.Bytes()); err != nil {
			return cmp.Or(lines.Err(), err)
		}
	}
	return lines.Err()
}

func (s serverSource) eachScore(ctx context.Context, tenant string, runs aep.Filter, window aep.Window, visit func(*aep.Score) error) error {
	client, err := s.app.client(aep.WithCompleteReads(), aep.WithTenant(tenant))
	if err != nil {
		return err
	}
	isChosen, err := ofNamedRuns(ctx, client, runs)
	if err != nil {
		return err
	}
	for score, err := range client.Scores(ctx, aep.ScoreFilter{Runs: runs, Window: window}) {
		if err == nil && isChosen(score) {
			err = visit(&score)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ofNamedRuns applies the one filter that the list of scores cannot, since a name there is the score's.
func ofNamedRuns(ctx context.Context, client *aep.Client, runs aep.Filter) (func(aep.Score) bool, error) {
	if runs.Name == "" {
		return func(aep.Score) bool { return true }, nil
	}
	traces, conversations := map[string]bool{}, map[string]bool{}
	for w, err := range client.Workflows(ctx, aep.ListFilter{Runs: runs}) {
		if err != nil {
			return nil, err
		}
		traces[w.TraceID], conversations[w.ConversationID] = true, w.ConversationID != ""
	}
	return func(s aep.Score) bool { return traces[s.TraceID] || conversations[s.ConversationID] }, nil
}
