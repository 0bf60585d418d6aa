// Package memory lets code that gathers data say how much it holds, so that
// whoever started the work can bound it. The amounts are estimates.
package memory

import "context"

// Meter adds up the bytes that one piece of work holds. It is for one goroutine
// at a time. A nil Meter counts nothing and refuses nothing.
type Meter struct {
	reserve        func(total int) (reserved int, err error)
	used, reserved int
	err            error
}

// NewMeter returns a meter that calls reserve whenever its total passes what has been reserved.
func NewMeter(reserve func(total int) (reserved int, err error)) *Meter {
	return &Meter{reserve: reserve}
}

type contextKey struct{}

// WithMeter returns a context whose work is counted by m, or by no meter if m is nil.
func WithMeter(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, contextKey{}, m)
}

// MeterOf returns the meter of a context, or nil.
func MeterOf(ctx context.Context) *Meter {
	m, _ := ctx.Value(contextKey{}).(*Meter)
	return m
}

// Charge counts more bytes. After an error the work must stop, and return it.
// The first error sticks.
func (m *Meter) Charge(bytes int) error {
	if m == nil {
		return nil
	}
	m.used += bytes
	if m.used > m.reserved && m.err == nil {
		m.reserved, m.err = m.reserve(m.used)
	}
	return m.err
}

// Mark returns a function that takes back all that was charged since. It is
// for data that is held for one step only.
func (m *Meter) Mark() (free func()) {
	if m == nil {
		return func() {}
	}
	used := m.used
	return func() { m.used = used }
}
