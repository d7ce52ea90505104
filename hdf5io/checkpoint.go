package hdf5io

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	"weft/internal/job"
	"weft/internal/slab"
)

// CheckpointDir is the folder, within a run's, that holds one folder for each checkpoint.
const CheckpointDir = "checkpoints"

const checkpointVersion = 1

// A Checkpoint is the counts and records of a set of tasks, in HDF5 shards.
// Shard k has its part of each array's planes, as slab.Split deals them:
//
//	/counts/<array>     [planes, width]
//	/checksums/<array>  [planes]
//
// Shard 0 also has the tasks' IDs and records, under /tasks and /records.
// A checksum covers the checkpoint's name and the plane's place too, so a
// shard that belongs elsewhere is as damaged as one with a wrong byte.
type Checkpoint struct {
	RunDir string
	Name   string
	Shards int
}

// Dir is the folder of the checkpoint's shards.
func (c Checkpoint) Dir() string { return filepath.Join(c.RunDir, CheckpointDir, c.Name) }

func (c Checkpoint) path(shard int) string {
	return filepath.Join(c.Dir(), fmt.Sprintf("shard-%d.h5", shard))
}

func (c Checkpoint) checksum(object string, index int, data []byte) uint32 {
	place := crc32.Checksum(fmt.Appendln(nil, c.Name, object, index), job.Castagnoli)
	return crc32.Update(place, job.Castagnoli, data)
}

func countsPath(a job.Array) string    { return "/counts/" + url.PathEscape(a.Name) }
func checksumsPath(a job.Array) string { return "/checksums/" + url.PathEscape(a.Name) }

// A PlaneSource returns the bytes of a plane of the array at an index, which
// need last only until its next call.
type PlaneSource func(array, plane int) ([]byte, error)

// WriteShard writes one shard into the checkpoint's folder, which must exist.
// Only shard 0 keeps the records, which are keyed by the ID of their task.
func (c Checkpoint) WriteShard(shard int, arrays []job.Array, source PlaneSource, records map[string][]byte) error {
	f, err := Create(c.path(shard))
	if err != nil {
		return err
	}
	defer f.Close()
	if err := SetAttr(f, "/", "format_version", checkpointVersion); err != nil {
		return err
	}
	for i, a := range arrays {
		write := map[int]func(*File, Checkpoint, int, job.Array, func(int) ([]byte, error)) error{
			2: writeCounts[uint16], 4: writeCounts[uint32], 8: writeCounts[uint64],
		}[a.Bytes]
		if err := write(f, c, shard, a, func(plane int) ([]byte, error) { return source(i, plane) }); err != nil {
			return err
		}
	}
	if shard == 0 {
		var ids, values [][]byte
		for _, id := range slices.Sorted(maps.Keys(records)) {
			ids, values = append(ids, []byte(id)), append(values, records[id])
		}
		if err := c.writeList(f, "/tasks", ids); err != nil {
			return err
		}
		if err := c.writeList(f, "/records", values); err != nil {
			return err
		}
	}
	return f.Commit()
}

func writeCounts[T job.Count](f *File, c Checkpoint, shard int, a job.Array, source func(plane int) ([]byte, error)) error {
	lo, hi := slab.Split(a.Planes, c.Shards, shard)
	if lo == hi {
		return nil
	}
	d, err := CreateDataset[T](f, countsPath(a), []int{hi - lo, a.Width}, Storage{})
	if err != nil {
		return err
	}
	checksums := make([]uint32, hi-lo)
	for i := range checksums {
		data, err := source(lo + i)
		if err != nil {
			return err
		}
		checksums[i] = c.checksum(a.Name, lo+i, data)
		if err := Write(d, slab.View[T](data), []int{i, 0}, []int{1, a.Width}); err != nil {
			return err
		}
	}
	return WriteAll(f, checksumsPath(a), checksums)
}

// writeList stores byte strings end to end, with their lengths and a checksum of both.
func (c Checkpoint) writeList(f *File, group string, items [][]byte) error {
	lengths := make([]uint64, len(items))
	for i, item := range items {
		lengths[i] = uint64(len(item))
	}
	data := slices.Concat(items...)
	return errors.Join(
		WriteAll(f, group+"/bytes", data),
		WriteAll(f, group+"/lengths", lengths),
		WriteAll(f, group+"/checksums", c.listChecksums(group, lengths, data)),
	)
}

func (c Checkpoint) listChecksums(group string, lengths []uint64, data []byte) []uint32 {
	return []uint32{c.checksum(group, 0, slab.Bytes(lengths)), c.checksum(group, 1, data)}
}
