package rollup_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

func TestSumEqualsAddingCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	var sum rollup.Sum
	want := rollup.Counts{}
	for range 100 {
		counts := rollup.Counts{rollup.DetailSlots + rollup.Slot(random.Int64N(1<<48)): 1}
		for range 20 {
			counts.Observe(time.Duration(random.Int64N(1 << random.IntN(45))))
		}
		want.Add(counts, 1)
		require.NoError(t, sum.AddEncoded(counts.Encode(nil)))
		require.Equal(t, want, sum.Counts())
	}
	require.Greater(t, len(want), 256)
}
