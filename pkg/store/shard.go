package store

// Shard is the tenants whose upkeep falls to one consumer. They are dealt out by a hash of their names, one
// lot to each partition of the log, and a consumer has the lots of the partitions that it reads.
type Shard struct {
	Lots int32
	Mine []int32
}

// Everything is the shard that has all tenants.
var Everything = Shard{Lots: 1, Mine: []int32{0}}

// InShard is the condition that a row's tenant is in the shard that the first two arguments give.
const InShard = `(hashtext(tenant) & 2147483647) % $1 = ANY ($2)`

// Args returns the arguments of InShard, followed by more.
func (s Shard) Args(more ...any) []any { return append([]any{s.Lots, s.Mine}, more...) }
