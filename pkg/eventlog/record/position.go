package record

import "github.com/google/uuid"

// Partition is one partition of the log. The topic goes by its id, since one
// made anew under the same name counts its offsets from 0 again.
type Partition struct {
	Topic  uuid.UUID
	Number int32
}

// NoEpoch stands for a leader epoch that is not known.
const NoEpoch = -1

// Position is the place just after a record. An offset alone does not name one:
// a broker that loses the end of its log gives the same offsets to other records,
// under a later leader epoch.
type Position struct {
	Offset int64
	Epoch  int32
}

// Positions holds a position for each partition.
type Positions map[Partition]Position

// Predates reports whether p is known to be of an earlier epoch than q.
func (p Position) Predates(q Position) bool { return p.Epoch != NoEpoch && p.Epoch < q.Epoch }

// Reaches reports whether a reader that has come to p has read the record before q.
func (p Position) Reaches(q Position) bool { return p.Offset >= q.Offset && !p.Predates(q) }
