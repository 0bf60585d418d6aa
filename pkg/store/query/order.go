package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// order puts rows by one column. Ties go by time, by a measure with the highest first, and by the fields.
type order struct {
	first   func(a, b rank) int
	measure int
	// highest says that the column is the measure, and goes down.
	highest bool
}

// rank is a group with its value of the order's measure.
type rank struct {
	*Group
	value *float64
}

func (p *Plan) setOrder(q aep.Query) error {
	name := cmp.Or(q.OrderBy, p.Bucket, p.Measures[0])
	field, measure := slices.Index(p.Fields, name), slices.Index(p.Measures, name)
	sign, known := map[string]int{"asc": 1, "desc": -1, "": 1}[q.Order]
	switch {
	case !known:
		return errors.New("order must be asc or desc, and order_by names the column")
	case name == p.Bucket:
		p.order.first = func(a, b rank) int { return sign * a.Bucket.Compare(b.Bucket) }
	case field >= 0:
		p.order.first = func(a, b rank) int { return sign * cmp.Compare(a.Keys[field], b.Keys[field]) }
	case measure >= 0:
		if q.Order == "" {
			sign = -1
		}
		p.order = order{func(a, b rank) int { return compareValues(a.value, b.value, sign) }, measure, sign < 0}
	default:
		return fmt.Errorf("order_by must be one of the query's columns: %s", strings.Join(p.Columns(), ", "))
	}
	return nil
}

func (o order) compare(a, b rank) int {
	if first := o.first(a, b); first != 0 {
		return first
	}
	return cmp.Or(a.Bucket.Compare(b.Bucket), compareValues(a.value, b.value, -1), slices.Compare(a.Keys, b.Keys))
}

// compareValues puts a row without a value last, in either direction.
func compareValues(a, b *float64, sign int) int {
	switch {
	case a != nil && b != nil:
		return sign * cmp.Compare(*a, *b)
	case a != nil:
		return -1
	case b != nil:
		return 1
	}
	return 0
}
