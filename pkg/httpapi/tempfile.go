package httpapi

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"
	"slices"
)

// tempFile is a file with no name, so it is gone when the process is. A body has
// not been redacted yet, so it is encrypted, under a key that is only in memory.
type tempFile struct {
	file  *os.File
	block cipher.Block
}

func newTempFile() (*tempFile, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "aep-body-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &tempFile{file, block}, nil
}

func (f *tempFile) close() { _ = f.file.Close() } // nothing in it is needed any more

// keyStream returns the cipher as it stands at an offset in the file.
func (f *tempFile) keyStream(offset int64) cipher.Stream {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset/aes.BlockSize))
	stream := cipher.NewCTR(f.block, counter[:])
	stream.XORKeyStream(skipped[:], skipped[:offset%aes.BlockSize])
	return stream
}

func (f *tempFile) writeAt(data []byte, offset int64) error {
	stream, encrypted := f.keyStream(offset), make([]byte, min(len(data), fileBlockBytes))
	for part := range slices.Chunk(data, fileBlockBytes) {
		stream.XORKeyStream(encrypted, part)
		if _, err := f.file.WriteAt(encrypted[:len(part)], offset); err != nil {
			return err
		}
		offset += int64(len(part))
	}
	return nil
}

func (f *tempFile) readAt(into []byte, offset int64) error {
	_, err := f.file.ReadAt(into, offset)
	f.keyStream(offset).XORKeyStream(into, into)
	return err
}
