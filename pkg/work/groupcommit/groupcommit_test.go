package groupcommit_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/groupcommit"
)

func TestLoneCallerGoesAtOnceAndLatecomersShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rounds, finish := make(chan []int, 10), make(chan struct{})
		group := groupcommit.New(1, func(items []int) {
			rounds <- items
			<-finish
		})
		returned := make(chan int, 10)
		for i := range 4 {
			go func() {
				group.Do(i)
				returned <- i
			}()
			synctest.Wait()
		}
		require.Equal(t, []int{0}, <-rounds)
		require.Empty(t, rounds)
		require.Empty(t, returned)

		finish <- struct{}{}
		require.Equal(t, []int{1, 2, 3}, <-rounds)
		synctest.Wait()
		require.Len(t, returned, 1)

		close(finish)
		synctest.Wait()
		require.Len(t, returned, 4)
	})
}

func TestASecondRoundStartsOnceItIsAsLargeAsTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rounds, finish := make(chan []int, 10), make(chan struct{})
		group := groupcommit.New(2, func(items []int) {
			rounds <- items
			<-finish
		})
		call := func(items ...int) {
			for _, item := range items {
				go group.Do(item)
				synctest.Wait()
			}
		}
		call(0, 1, 2, 3, 4)
		require.Equal(t, [][]int{{0}, {1}}, [][]int{<-rounds, <-rounds})
		finish <- struct{}{}
		require.Equal(t, []int{2, 3, 4}, <-rounds)
		finish <- struct{}{}

		call(5, 6)
		require.Empty(t, rounds)
		call(7)
		require.Equal(t, []int{5, 6, 7}, <-rounds)
		call(8)
		close(finish)
		require.Equal(t, []int{8}, <-rounds)
	})
}
