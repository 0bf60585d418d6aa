package tree_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
)

func TestShapes(t *testing.T) {
	const none = tree.None
	for want, parents := range map[string][]int{
		"":                {},
		"0()1()":          {none, none},
		"2(0(3())1())":    {2, 2, none, 0},
		"0*()":            {0},
		"1*(0()2*())":     {1, 2, 1},
		"0*(1*())2*(3())": {1, 0, 2, 2},
	} {
		forest := tree.New(parents)
		var got strings.Builder
		for step := range forest.Walk {
			switch {
			case step.Leave:
				got.WriteString(")")
			case forest.OnCycle(step.Node):
				fmt.Fprint(&got, step.Node, "*(")
			default:
				fmt.Fprint(&got, step.Node, "(")
			}
		}
		assert.Equal(t, want, got.String())
	}
}

func TestAnyParentsShowEachNodeOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		parents := make([]int, 1+random.IntN(12))
		for i := range parents {
			parents[i] = random.IntN(len(parents)+1) - 1
		}
		forest := tree.New(parents)
		seen, path := map[int]bool{}, []int{tree.None}
		for step := range forest.Walk {
			if step.Leave {
				path = path[:len(path)-1]
				continue
			}
			node, above := step.Node, path[len(path)-1]
			require.False(t, seen[node], parents)
			seen[node], path = true, append(path, node)

			ownAncestor := false
			for at, n := parents[node], 0; at != tree.None && n < len(parents); at, n = parents[at], n+1 {
				ownAncestor = ownAncestor || at == node
			}
			require.Equal(t, ownAncestor, forest.OnCycle(node), parents)
			require.Equal(t, above == tree.None, forest.IsRoot(node), parents)
			require.True(t, above == parents[node] || ownAncestor && above == tree.None, parents)
		}
		require.Len(t, seen, len(parents), parents)
	}
}

func TestALongChainIsWalkedWhole(t *testing.T) {
	parents := make([]int, 200_000)
	for i := range parents {
		parents[i] = (i + 1) % len(parents)
	}
	assert.Equal(t, len(parents), tree.New(parents).Depth())
}
