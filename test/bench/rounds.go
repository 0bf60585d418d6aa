package main

import (
	"context"
	"fmt"
	"log"
	"slices"
)

// playRounds runs a scenario -rounds times, each time followed by the release, and returns the medians.
func playRounds(ctx context.Context, s scenario, o *options, yardstick float64, seed uint64) (*result, error) {
	builds, rounds := []string{""}, o.rounds
	if s.repeat == once {
		rounds = 1
	}
	if s.repeat == againstRelease && o.release != "" {
		builds = append(builds, o.release)
	}
	var results [2][]*result
	for round := range rounds {
		for i, binary := range builds {
			log.Printf("running %s%s, round %d of %d", s.name, [...]string{"", " on the release"}[i], round+1, rounds)
			own := *o
			own.binary = binary
			t := &trial{result: &result{Scenario: s.name}, options: &own, yardstick: yardstick}
			// A server that outlives its round must not be sent the same ids again.
			if err := t.play(ctx, s, seed+uint64(round)<<40); err != nil {
				return nil, err
			}
			results[i] = append(results[i], t.result)
		}
	}
	return combine(o, results[0], results[1]), nil
}

// combine takes its notes and usage from the last round.
func combine(o *options, today, release []*result) *result {
	last := today[len(today)-1]
	t := &trial{result: &result{Scenario: last.Scenario, Usage: last.Usage, Notes: last.Notes}, options: o}
	value, ofH := func(f figure) float64 { return f.Value }, func(f figure) float64 { return f.OfH }
	for _, f := range last.Figures {
		ours, theirs := column(today, f.Measure, value), column(release, f.Measure, value)
		f.Value, f.OfH = median(ours), median(column(today, f.Measure, ofH))
		if len(ours) > 1 {
			f.Rounds = ours
		}
		if len(theirs) == len(ours) {
			ratios := make([]float64, len(ours))
			for i := range ratios {
				ratios[i] = ours[i] / theirs[i]
			}
			f.Release = &comparison{Value: median(theirs), Ratio: median(ratios), Target: t.judge(f.ofRelease, median(ratios))}
		}
		t.add(f)
	}
	if len(release) > 0 {
		for _, u := range release[len(release)-1].Usage {
			u.Process = fmt.Sprint("The release: ", u.Process)
			t.Usage = append(t.Usage, u)
		}
	}
	return t.result
}

func column(results []*result, measure string, of func(figure) float64) (values []float64) {
	for _, r := range results {
		if i := slices.IndexFunc(r.Figures, func(f figure) bool { return f.Measure == measure }); i >= 0 {
			values = append(values, of(r.Figures[i]))
		}
	}
	return values
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
