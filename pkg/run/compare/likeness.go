package compare

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
)

// Profile is what runs are likened by: for each of some aspects, a sorted set of hashes.
type Profile [][]uint64

var word = regexp.MustCompile(wordPattern)

// Words returns an aspect that is the words of some texts.
func Words(texts ...string) (set []uint64) {
	// This much says what a run is about.
	const maxBytes = 8 << 10
	for _, w := range word.FindAllString(strings.ToLower(eventjson.Clip(strings.Join(texts, " "), maxBytes)), -1) {
		set = append(set, xxhash.Sum64String(w))
	}
	return Set(set)
}

// Set makes an aspect of some hashes.
func Set[T int64 | uint64](hashes []T) (set []uint64) {
	for _, hash := range hashes {
		set = append(set, uint64(hash))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// ProfileOf has what the user wanted, in this run and before it, and what was done about that.
func ProfileOf(said *transcript.Said) Profile {
	wanted, done := []string{said.Question}, []string(nil)
	for _, call := range said.Calls {
		done = append(done, call.Tool, call.Arguments)
	}
	all := slices.Clone(done)
	for _, m := range said.History() {
		if m.Role == messages.User {
			wanted = append(wanted, m.Text)
		}
		all = append(all, requestsOf(m)...)
	}
	return Profile{Words(said.Question), Words(wanted...), Words(done...), Words(all...)}
}

// Likeness says how like a run each of some others is: the sum of the cosines of their aspects, in which rare words count for more.
func Likeness(of Profile, others []Profile) []float64 {
	likeness := make([]float64, len(others))
	for aspect, own := range of {
		counts := map[uint64]int{}
		for _, profile := range append([]Profile{of}, others...) {
			for _, hash := range profile[aspect] {
				counts[hash]++
			}
		}
		weigh := func(set, within []uint64) (sum float64) {
			for _, hash := range set {
				if _, found := slices.BinarySearch(within, hash); found {
					weight := math.Log(1 + float64(len(others)+1)/float64(counts[hash]))
					sum += weight * weight
				}
			}
			return sum
		}
		whole := weigh(own, own)
		for i, other := range others {
			if shared := weigh(own, other[aspect]); shared > 0 {
				likeness[i] += shared / math.Sqrt(whole*weigh(other[aspect], other[aspect]))
			}
		}
	}
	return likeness
}

// Best has the highest value of each score, by its name. It stands for the score's scale, which nobody declares.
type Best map[string]float64

// BestOf finds that among the scores of some runs.
func BestOf(runs ...[]aep.ScoreSum) Best {
	best := Best{}
	for _, score := range slices.Concat(runs...) {
		if known, seen := best[score.Name]; score.Value != nil && (!seen || *score.Value > known) {
			best[score.Name] = *score.Value
		}
	}
	return best
}

// passMark is half the best. If that is 0, it is taken for false, so that no run passes where all have failed.
func (b Best) passMark(name string) float64 {
	best := cmp.Or(b[name], 1)
	return best - math.Abs(best)/2
}

var badCategories = []string{"bad", "fail", "failed", "incorrect", "negative", "wrong"}

// Merit judges a run's scores beside those of the run that it is to be an example for, taking a higher number as better.
// It is below 0 if one of them is bad or lower, above 0 if one is higher, and otherwise 0.
func Merit(scores, beside []aep.ScoreSum, best Best) (merit int) {
	isBad := func(score aep.ScoreSum) bool {
		for category := range score.Categories {
			if slices.Contains(badCategories, strings.ToLower(category)) {
				return true
			}
		}
		return score.Value != nil && *score.Value < best.passMark(score.Name)
	}
	for _, score := range scores {
		if isBad(score) {
			return -1
		}
		at := slices.IndexFunc(beside, func(other aep.ScoreSum) bool { return other.Name == score.Name })
		if at < 0 {
			continue
		}
		switch other, numbers := beside[at], score.Value != nil && beside[at].Value != nil; {
		case numbers && *score.Value < *other.Value:
			return -1
		case numbers && *score.Value > *other.Value, isBad(other):
			merit = 1
		}
	}
	return merit
}
