package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	mathrand "math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

// The conditions that the targets are set for.
const (
	standardConnections  = 256
	standardBatchSize    = 100
	standardLiveRate     = 1000
	standardStreams      = 1000
	standardStreamsRate  = 200
	standardStoredEvents = 1_000_000
)

type options struct {
	target, url, queryURL string
	key, adminToken       string
	pods                  int
	// binary is release during that build's turn, and otherwise empty.
	release, binary string
	rounds          int

	only       []string
	json       bool
	features   bool
	profileDir string
	workload   workload.Config
	otlp       spanOptions
	agentRuns  runOptions
	shapes     []string

	yardstickTime, sendTime, liveTime, readTime, warmUpTime, patience time.Duration

	connections, singleEvents                int
	batchConnections, batchSize, batchEvents int
	streams, streamsRate                     int
	liveRate, storedEvents, fillPart         int
	storedSessions, longEvents, slowEvents   int
	searchEvents, searchTraces, storedRuns   int
	alertsTime                               time.Duration
	alertRules, historyMB                    int
}

func parseOptions(args []string) (*options, error) {
	o := &options{workload: workload.Standard()}
	f := flag.NewFlagSet("bench", flag.ContinueOnError)

	f.StringVar(&o.target, "target", "dev", "server to start afresh for each scenario: dev (data under TMPDIR) or cluster (needs Docker)")
	f.IntVar(&o.pods, "pods", 2, "processes of each service in a cluster")
	f.StringVar(&o.url, "url", "", "measure the running AEP server at this URL instead; the events stay there")
	f.StringVar(&o.queryURL, "query-url", "", "where that server takes reads, if not at -url")
	f.StringVar(&o.key, "key", "", "API key for -url, to read and write a tenant that nothing else writes to")
	f.StringVar(&o.adminToken, "admin-token", "", "admin token for -url, to make keys for new tenants")

	only := f.String("only", "", "scenarios to run, with commas between: "+strings.Join(scenarioNames(), ", ")+" (default all)")
	f.StringVar(&o.release, "release", "", "`executable` of an earlier aep, to take turns with today's in the scenarios that compare rates")
	f.IntVar(&o.rounds, "rounds", 1, "times to run each short scenario; figures are then medians")
	onlyShapes := f.String("shapes", "", "loads that shapes compares with the plain one, with commas between: "+strings.Join(shapeKeys(), ", ")+" (default all)")
	f.BoolVar(&o.features, "features", false, "give each tenant the credential presets for redaction, and a webhook for session.failed")
	f.BoolVar(&o.json, "json", false, "print JSON instead of Markdown")
	f.StringVar(&o.profileDir, "profile", "", "save a CPU profile of aep dev for each scenario in this `directory`")

	w := &o.workload
	f.Uint64Var(&w.Seed, "seed", 0, "seed of the workload (default 1, or with -url a random one, so that ids are new to the server)")
	f.IntVar(&w.PayloadBytes, "payload", w.PayloadBytes, "mean `bytes` of text in a payload; the envelope adds about 400")
	f.IntVar(&w.Sessions, "sessions", w.Sessions, "sessions live at once")
	f.IntVar(&w.SessionLength, "session-length", w.SessionLength, "mean events in a session")
	f.IntVar(&w.Tenants, "tenants", w.Tenants, "tenants, each with its own key")
	f.Float64Var(&w.Duplicates, "duplicates", 0, "`share` of events that repeat an earlier one, such as 0.3")
	sign := f.Bool("sign", false, "sign every event")
	f.StringVar(&w.Secret, "secret", "", "sign with this HMAC secret, as -key may require")

	f.DurationVar(&o.yardstickTime, "h-time", 5*time.Second, "how long H is measured")
	f.DurationVar(&o.sendTime, "send-time", 12*time.Second, "single and batch stop sending after this long, even with events left, and reads stops exporting")
	f.IntVar(&o.connections, "connections", standardConnections, "connections of single")
	f.IntVar(&o.singleEvents, "single-events", 200_000, "events that single sends")
	f.IntVar(&o.batchConnections, "batch-connections", 16, "connections that send batches")
	f.IntVar(&o.batchSize, "batch-size", standardBatchSize, "events in a batch")
	f.IntVar(&o.batchEvents, "batch-events", 500_000, "events that batch sends")
	f.IntVar(&o.liveRate, "live-rate", standardLiveRate, "events a second that live sends")
	f.DurationVar(&o.liveTime, "live-time", 10*time.Second, "how long live and streams send")
	f.IntVar(&o.streams, "streams", standardStreams, "SSE clients of streams, 100 to a tenant, of which a tenth read nothing")
	f.IntVar(&o.streamsRate, "streams-rate", standardStreamsRate, "events a second that streams sends")
	f.IntVar(&o.storedEvents, "stored-events", standardStoredEvents, "events stored before reads or answers begins, and events that import sends")
	f.IntVar(&o.historyMB, "history-mb", standardHistoryMB, "megabytes of OTLP/JSON that history imports")
	f.IntVar(&o.fillPart, "fill-part", 1_000_000, "events that a store is filled with at a time; the first and the last part are compared")
	f.IntVar(&o.storedSessions, "stored-sessions", 200_000, "one-event sessions stored before lists begins; its targets are for "+count(standardStoredSessions))
	f.IntVar(&o.storedRuns, "stored-runs", 200_000, "runs stored before month begins; its targets are for "+count(standardStoredRuns))
	f.IntVar(&o.longEvents, "long-events", standardLongEvents, "events in the long session of long")
	f.IntVar(&o.slowEvents, "slow-events", standardSlowEvents, "events in the slow session of long, each sent with -batch-size others")
	f.IntVar(&o.searchEvents, "search-events", 500_000, "events that search goes through")
	f.IntVar(&o.searchTraces, "search-traces", 5000, "traces in the session that search goes through first")
	f.IntVar(&o.alertRules, "alert-rules", standardAlertRules, "rules that alerts compares with none")
	f.DurationVar(&o.alertsTime, "alerts-time", time.Minute, "how long alerts sends to each server; rules come due every 30 s")
	f.DurationVar(&o.readTime, "read-time", 2*time.Second, "how long each read route is measured")
	f.DurationVar(&o.warmUpTime, "warm-up", 20*time.Second, "how long a cluster takes single events before each scenario, while Java compiles Kafka")
	f.DurationVar(&o.patience, "patience", 30*time.Second, "how long to wait for a server that makes no progress")
	o.otlp.define(f)
	o.agentRuns.define(f)

	if err := f.Parse(args); err != nil {
		return nil, err
	}
	if err := checkNumbers(f); err != nil {
		return nil, err
	}
	if f.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q; choose scenarios with -only", f.Arg(0))
	}

	o.only = strings.Fields(strings.ReplaceAll(*only, ",", " "))
	o.shapes = strings.Fields(strings.ReplaceAll(*onlyShapes, ",", " "))
	o.url = strings.TrimRight(o.url, "/")
	o.queryURL = cmp.Or(strings.TrimRight(o.queryURL, "/"), o.url)
	if *sign && w.Secret == "" {
		if o.key != "" {
			return nil, errors.New("-sign with -key needs that key's -secret")
		}
		w.Secret = rand.Text()
	}
	if w.Seed == 0 && o.url != "" {
		w.Seed = uint64(mathrand.Uint32())
	}
	w.Seed = cmp.Or(w.Seed, 1)
	return o, o.validate()
}

// checkNumbers refuses a count or duration that is not positive.
func checkNumbers(f *flag.FlagSet) (err error) {
	f.Visit(func(given *flag.Flag) {
		positive := true
		switch value := given.Value.(flag.Getter).Get().(type) {
		case int:
			positive = value > 0
		case time.Duration:
			positive = value > 0
		}
		if !positive {
			err = errors.Join(err, fmt.Errorf("-%s must be more than 0", given.Name))
		}
	})
	return err
}

func (o *options) validate() error {
	for _, name := range o.only {
		if !slices.Contains(scenarioNames(), name) {
			return fmt.Errorf("-only names %q, but the scenarios are %s", name, strings.Join(scenarioNames(), ", "))
		}
	}
	for _, key := range o.shapes {
		if !slices.Contains(shapeKeys(), key) {
			return fmt.Errorf("-shapes names %q, but the shapes are %s", key, strings.Join(shapeKeys(), ", "))
		}
	}
	switch {
	case o.release != "" && o.url != "":
		return errors.New("give -url or -release, not both")
	case o.target != "dev" && o.target != "cluster":
		return fmt.Errorf("-target is %q, want dev or cluster", o.target)
	case o.url == "" && o.queryURL+o.key+o.adminToken != "":
		return errors.New("-query-url, -key and -admin-token need -url")
	case o.url != "" && o.target != "dev":
		return errors.New("give -url or -target, not both")
	case o.url != "" && (!isBaseURL(o.url) || !isBaseURL(o.queryURL)):
		return errors.New("-url and -query-url must look like http://host:port, with no user or password")
	case o.url != "" && (o.key == "") == (o.adminToken == ""):
		return errors.New("-url needs either -key or -admin-token")
	case o.features && o.url != "":
		return errors.New("-features works only with a server that the benchmark starts")
	case o.key != "" && o.workload.Tenants > 1:
		return errors.New("one -key is one tenant; -tenants needs -admin-token")
	case o.profileDir != "" && (o.url != "" || o.target != "dev"):
		return errors.New("-profile works only with -target dev")
	case o.batchSize > aep.MaxBatchEvents:
		return fmt.Errorf("-batch-size must be at most %d", aep.MaxBatchEvents)
	}
	return o.workload.Validate()
}

func isBaseURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}

func (o *options) runs(name string) bool { return len(o.only) == 0 || slices.Contains(o.only, name) }

// standardWorkload reports whether the events are those that the targets are set for.
func (o *options) standardWorkload() bool {
	w, s := o.workload, workload.Standard()
	return w.PayloadBytes == s.PayloadBytes && w.Sessions == s.Sessions && w.SessionLength == s.SessionLength &&
		w.Tenants == s.Tenants && w.Duplicates == s.Duplicates && w.Secret == s.Secret
}

func scenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}
