package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const (
	upkeepEvery = 50 * time.Millisecond
	// upkeepRest outlasts the quiet second for which compaction waits, and the second between two looks of a consumer.
	upkeepRest = 2500 * time.Millisecond
)

var upkeepDelay = regexp.MustCompile(`(?m)^aep_upkeep_delay_seconds (.*)$`)

// upkeepState gives a text that changes with each compaction, and whether other work is waiting.
// A run so long that it is read again only after a longer rest is not waited for.
const upkeepState = `SELECT
	(SELECT concat(count(*), ' ', sum(id)) FROM blocks WHERE loose),
	(SELECT min(id) FROM rollup_changes) IS NOT NULL OR coalesce((SELECT min(reread_at) FROM summaries) < now() + $1::interval, false)`

// awaitUpkeep waits for all the work that follows from what is stored, and returns when that ended.
func (t *trial) awaitUpkeep(ctx context.Context) (ended time.Time, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, t.options.patience+upkeepRest+time.Duration(t.client.expectedTotal())*time.Millisecond,
		errors.New("the server's work in the background did not end"))
	defer cancel()
	if t.server.deployment == nil || t.isRelease() {
		err := t.awaitReports(ctx)
		return time.Now(), err
	}

	databaseURL, err := t.server.databaseURL()
	if err != nil {
		return ended, err
	}
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return ended, err
	}
	defer conn.Close(ctx)
	// A table that has just been filled has no statistics.
	if _, err := conn.Exec(ctx, `SET enable_seqscan = off`); err != nil {
		return ended, err
	}

	// An idle moment proves nothing, so the end is the last sign of work before a rest.
	var loose, before string
	for ended = time.Now(); time.Since(ended) < upkeepRest; before = loose {
		var waiting bool
		if err := conn.QueryRow(ctx, upkeepState, upkeepRest).Scan(&loose, &waiting); err != nil {
			return ended, err
		}
		if !waiting {
			waiting, err = t.consumersBusy(ctx)
		}
		if waiting || before != "" && before != loose {
			ended = time.Now()
		}
		if err := cmp.Or(err, sleep(ctx, upkeepEvery)); err != nil {
			return ended, err
		}
	}
	return ended, nil
}

func (t *trial) consumersBusy(ctx context.Context) (busy bool, err error) {
	for _, pod := range slices.Concat(t.server.deployment.Pods(rig.RoleDev), t.server.deployment.Pods(rig.RoleConsumer)) {
		var metrics bytes.Buffer
		if err := t.client.do(ctx, http.MethodGet, pod.URL+"/metrics/prometheus", t.server.MetricsToken, nil, &metrics); err != nil {
			return false, err
		}
		delay := upkeepDelay.FindSubmatch(metrics.Bytes())
		if delay == nil {
			return false, fmt.Errorf("%s does not expose aep_upkeep_delay_seconds", pod)
		}
		busy = busy || string(delay[1]) != "0"
	}
	return busy, nil
}

// awaitReports is for a server of which only the API is known. It asks for a list that is eventual and empty, so that asking does none of the work.
func (t *trial) awaitReports(ctx context.Context) error {
	return t.client.eachTenant(ctx, func(ctx context.Context, owner *tenant) error {
		for {
			var reply struct {
				UpToDate *bool `json:"up_to_date"`
			}
			err := t.client.call(ctx, http.MethodGet, t.client.Query[0]+"/workflows?tool=none&consistency=eventual", owner.key, nil, &reply)
			if hasStatus(err, http.StatusNotFound) && t.server.deployment == nil {
				return nil
			}
			if err != nil || reply.UpToDate == nil || *reply.UpToDate {
				return err
			}
			if err := sleep(ctx, upkeepEvery); err != nil {
				return err
			}
		}
	})
}
