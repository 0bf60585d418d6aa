package query

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

var failuresSeries = digest.GroupSeries(aep.KindError)

// readSteps counts the calls and tasks that have ended, each in the bucket of its end. By failure, it counts the steps at which those began.
func (r *reading) readSteps(ctx context.Context) error {
	var series []string
	if r.needs&^needUsage != 0 {
		series = append(series, digest.Operations)
	}
	if r.needs&needUsage != 0 {
		series = append(series, digest.Tokens)
	}
	if r.splits(byFailure) {
		series = []string{failuresSeries}
	}
	wantsCalls := slices.DeleteFunc([]split{byModel, byTool}, func(by split) bool {
		return r.keepAll || !slices.ContainsFunc(r.fields, func(f field) bool { return f.split == by })
	})
	return r.readCells(ctx, series, func(of *subject, bucket time.Time, cell rollup.Cell, counts []byte) error {
		describeStep(of, cell)
		isCall := slices.ContainsFunc(wantsCalls, func(by split) bool { return of.some[by] != "" })
		if len(wantsCalls) > 0 && !isCall || cell.Labels == (rollup.Labels{}) && cell.Series == digest.Operations && !r.keepAll {
			return nil
		}
		return r.addStepsCell(of, bucket, cell, counts)
	})
}

// describeStep sets the fields of a step by its cell.
func describeStep(of *subject, cell rollup.Cell) {
	*of = subject{run: of.run, some: [splits]string{byTag: of.some[byTag]}}
	of.some[byAgent], of.some[byModel] = digest.DoerOf(cell)
	l := cell.Labels
	var outcome string
	switch cell.Series {
	case digest.Operations:
		of.operation, of.some[byTool], outcome = l[digest.OperationType], l[digest.OperationTool], l[digest.OperationOutcome]
	case digest.Tokens:
		of.operation, outcome = digest.CallOperation, l[3]
	case failuresSeries:
		g := digest.GroupOf(aep.KindError, l)
		message := strings.Join(slices.DeleteFunc([]string{g.Step, g.Type, g.Message}, func(text string) bool { return text == "" }), ": ")
		of.name, of.status, of.some[byAgent], of.some[byFailure] = g.Step, string(run.Failed), cmp.Or(g.Agent, digest.Unspecified), g.ID()+"\x00"+message
		return
	default:
		return
	}
	of.status = cmp.Or(outcome, string(run.Completed))
	switch {
	case of.some[byTool] != "":
		of.kind, of.name = facts.KindTool, of.some[byTool]
	case of.some[byModel] != "":
		of.kind, of.name = facts.KindModel, of.some[byModel]
	default:
		of.kind, of.name = facts.KindTask, of.some[byAgent]
	}
}

func (r *reading) addStepsCell(of *subject, bucket time.Time, cell rollup.Cell, counts []byte) error {
	g := r.sums.groupOf(of, bucket)
	switch {
	case g == nil:
		return r.sums.err
	case cell.Series == digest.Tokens:
		return r.addStoredUsage(g, counts, cell.Labels[1], cell.Labels[2])
	}
	err := rollup.EachEncoded(counts, func(slot rollup.Slot, n int64) {
		switch {
		case cell.Series == failuresSeries:
			if slot == rollup.Count {
				g.Count, g.Failed, g.Errors = g.Count+n, g.Failed+n, g.Errors+n
			}
		case slot == rollup.Count:
			g.Count += n
		case slot == rollup.Failures:
			g.Failed, g.Errors = g.Failed+n, g.Errors+n
		case slot == digest.Unmatched || slot == digest.Untimed || r.needs.wants(slot):
			r.sums.addDetail(g, slot, n)
		}
	})
	return cmp.Or(err, r.sums.err)
}

// readBlocks counts what policies have blocked.
func (r *reading) readBlocks(ctx context.Context) error {
	return r.readCells(ctx, []string{digest.Blocks}, func(of *subject, bucket time.Time, cell rollup.Cell, counts []byte) error {
		of.policy, of.action, of.blockedSource = cell.Labels[0], cell.Labels[1], cell.Labels[2]
		g := r.sums.groupOf(of, bucket)
		if g == nil {
			return r.sums.err
		}
		return rollup.EachEncoded(counts, func(_ rollup.Slot, n int64) { g.Count += n })
	})
}
