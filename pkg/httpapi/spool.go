package httpapi

import (
	"bytes"
	"errors"
	"io"
)

const (
	// fileBlockBytes is the least that is moved to or from a file at a time.
	fileBlockBytes = 32 << 10
	// trustedLength is the most that is allocated for a Content-Length before any of the body has come.
	trustedLength = 32 << 10
)

var errMemoryShort = errors.New("the body does not fit in memory")

// Spooler keeps bodies until they are whole and have been worked on: in memory
// while there is room, and otherwise in temporary files. So an upload that is slow
// or large takes no memory that another needs. Without a Disk, a body that does not fit in memory is refused.
type Spooler struct{ Memory, Disk *Budget }

// Open returns an empty spool for a tenant. The caller must close it.
func (s Spooler) Open(tenant string) *Spool {
	return &Spool{memory: Share{budget: s.Memory, tenant: tenant}, disk: Share{budget: s.Disk, tenant: tenant}}
}

// Create returns the spool that fill makes, which the caller must close unless there is an error.
func (s Spooler) Create(tenant string, fill func(*Spool) error) (*Spool, error) {
	body := s.Open(tenant)
	if err := fill(body); err != nil {
		body.Close()
		return nil, err
	}
	return body, nil
}

// Spool holds one body. Its own errors are 503s.
type Spool struct {
	memory, disk Share
	size         int
	// data is the body while file is nil.
	data []byte
	file *tempFile
	// window is the part of the file that View read last.
	window      []byte
	windowStart int
}

// Len returns the size of the body.
func (s *Spool) Len() int { return s.size }

// Close frees the spool's memory and file. It may be called again.
func (s *Spool) Close() {
	if s.file != nil {
		s.file.close()
		s.disk.Release()
	}
	s.data, s.file, s.window, s.size = nil, nil, nil, 0
	s.memory.Release()
}

// Fill reads all of r into an empty spool, and returns a 413 past limit. expected is the likely size, or -1.
func (s *Spool) Fill(r io.Reader, expected, limit int) error {
	err := errMemoryShort
	if s.fitsInMemory(expected) {
		err = s.fillMemory(r, expected, limit)
	}
	if errors.Is(err, errMemoryShort) {
		err = s.fillFile(r, limit)
	}
	if err == nil && s.size > limit {
		return TooLarge(limit)
	}
	return err
}

// fillMemory reads until r ends or has passed limit. The buffer grows with
// what has come, so that a slow client holds little more than it has sent.
func (s *Spool) fillMemory(r io.Reader, expected, limit int) error {
	for {
		if s.size == cap(s.data) {
			if err := s.grow(nextSize(s.size, expected, limit)); err != nil {
				return err
			}
		}
		n, err := r.Read(s.data[s.size:cap(s.data)])
		s.size += n
		s.data = s.data[:s.size]
		if s.size > limit || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// fillFile goes on from where fillMemory ran out of room.
func (s *Spool) fillFile(r io.Reader, limit int) error {
	if err := s.moveToFile(); err != nil {
		return err
	}
	rest := io.LimitReader(r, int64(limit+1-s.size))
	_, err := io.CopyBuffer(io.NewOffsetWriter(s, int64(s.size)), rest, make([]byte, fileBlockBytes))
	return err
}

// nextSize is the size of the buffer after one that is full. It grows faster towards a size that
// is expected, and leaves one byte spare at expected and at limit, in which to see whether more follows.
func nextSize(size, expected, limit int) int {
	next := max(2*size, bytes.MinRead)
	if size <= expected {
		next = max(4*size, trustedLength)
		if next >= expected {
			return min(expected, limit) + 1
		}
	}
	if next >= limit {
		return limit + 1
	}
	return next
}

func (s *Spool) hasDisk() bool { return s.disk.budget != nil }

// fitsInMemory leaves half the budget to other bodies, if there is a disk. The one byte is the spare one of nextSize.
func (s *Spool) fitsInMemory(size int) bool {
	return !s.hasDisk() || int64(size) <= s.memory.budget.limit/2+1
}

// grow enlarges the buffer to size. It returns errMemoryShort if the body should go to a file instead.
func (s *Spool) grow(size int) error {
	if !s.fitsInMemory(size) {
		return errMemoryShort
	}
	more := size - cap(s.data)
	if !s.hasDisk() {
		if err := s.memory.Take(more); err != nil {
			return err
		}
	} else if taken := s.memory.takeIfFree(more); !taken {
		return errMemoryShort
	}
	s.data = append(make([]byte, 0, size), s.data...)
	return nil
}

func (s *Spool) moveToFile() (err error) {
	data := s.data
	s.file, err = newTempFile()
	if err != nil {
		return fileFailed(err)
	}
	s.data, s.size = nil, 0
	if _, err := s.WriteAt(data, 0); err != nil {
		return err
	}
	s.memory.Give(cap(data))
	return s.memory.Take(fileBlockBytes)
}

func fileFailed(cause error) error {
	return Unavailable("The body does not fit in memory, and the server cannot keep it in its temporary directory (TMPDIR).", cause)
}

// WriteAt writes at an offset of at most Len. No write may follow a View.
func (s *Spool) WriteAt(data []byte, offset int64) (int, error) {
	end := int(offset) + len(data)
	if s.file == nil && end > cap(s.data) {
		err := s.grow(max(end, 2*cap(s.data)))
		if errors.Is(err, errMemoryShort) {
			err = s.moveToFile()
		}
		if err != nil {
			return 0, err
		}
	}
	grown := max(0, end-s.size)
	s.size += grown
	if s.file == nil {
		s.data = s.data[:s.size]
		return copy(s.data[offset:], data), nil
	}
	if err := s.disk.Take(grown); err != nil {
		return 0, err
	}
	if err := s.file.writeAt(data, offset); err != nil {
		return 0, fileFailed(err)
	}
	return len(data), nil
}

// ReadAt is that of io.ReaderAt.
func (s *Spool) ReadAt(into []byte, offset int64) (n int, err error) {
	n = max(0, min(len(into), s.size-int(offset)))
	if s.file == nil {
		copy(into, s.data[min(int(offset), s.size):])
	} else if err := s.file.readAt(into[:n], offset); err != nil {
		return 0, fileFailed(err)
	}
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

// View returns a part of the body. It is valid until the next call of View, also
// after Close. For a body in a file it takes memory, which the caller must have taken from a budget.
func (s *Spool) View(offset, length int) ([]byte, error) {
	if s.file == nil {
		return s.data[offset : offset+length], nil
	}
	if offset < s.windowStart || offset+length > s.windowStart+len(s.window) {
		size := min(max(length, fileBlockBytes), s.size-offset)
		if size > cap(s.window) {
			s.window = make([]byte, size)
		}
		s.window, s.windowStart = s.window[:size], offset
		if _, err := s.ReadAt(s.window, int64(offset)); err != nil {
			s.window = nil
			return nil, err
		}
	}
	return s.window[offset-s.windowStart:][:length], nil
}
