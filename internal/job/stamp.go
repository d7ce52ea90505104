package job

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
)

// A Stamp identifies the contents of an input file.
type Stamp struct {
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // nanoseconds since 1970
	CRC      uint32 `json:"crc32c"`
}

// Castagnoli is the table of the checksum that files and checkpoints carry.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

// NewStamp reads a file through, and calls beat as it advances.
func NewStamp(path string, beat func() error) (Stamp, error) {
	f, err := os.Open(path)
	if err != nil {
		return Stamp{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Stamp{}, err
	}
	stamp := Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	buffer := make([]byte, 1<<20)
	for {
		n, err := f.Read(buffer)
		stamp.CRC = crc32.Update(stamp.CRC, Castagnoli, buffer[:n])
		if errors.Is(err, io.EOF) {
			return stamp, nil
		}
		if err == nil {
			err = beat()
		}
		if err != nil {
			return Stamp{}, err
		}
	}
}

// Same reports whether two stamps are of the same contents. A copy has another time.
func (s Stamp) Same(other Stamp) bool { return s.Size == other.Size && s.CRC == other.CRC }

// Digest is the same in two processes only if they have the same plan, and
// see the same version of the files that all its tasks depend on.
func (p *Plan) Digest() ([]byte, error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %v %d", p.Settings, p.Tasks, p.Arrays, p.Parts) // fmt sorts maps
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		info, err := os.Stat(p.Files[name])
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(sum, name, info.Size(), info.ModTime().UnixNano())
	}
	return sum.Sum(nil), nil
}
