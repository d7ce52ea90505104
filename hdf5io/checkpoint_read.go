package hdf5io

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"

	"weft/internal/job"
	"weft/internal/slab"
)

// A DamagedError says that a checkpoint is incomplete, or not as it was written.
type DamagedError struct {
	Checkpoint string // its name
	Cause      error
}

func (e *DamagedError) Error() string { return e.Cause.Error() }

// A CheckpointReader reads and verifies a checkpoint. It is safe for concurrent use.
type CheckpointReader struct {
	Checkpoint

	mu     sync.Mutex
	shards map[int]*File
	counts map[countsKey]*storedCounts
	damage error
}

type countsKey struct {
	shard int
	array string
}

type storedCounts struct {
	*Dataset
	checksums []uint32
}

// Reader returns a reader, which opens each shard when it is first needed.
func (c Checkpoint) Reader() *CheckpointReader {
	return &CheckpointReader{Checkpoint: c, shards: map[int]*File{}, counts: map[countsKey]*storedCounts{}}
}

// Close closes the shards.
func (r *CheckpointReader) Close() {
	for _, f := range r.shards {
		f.Close()
	}
}

// Explain returns the first damage that the reader has found, or else err,
// which need not have kept the type of its cause.
func (r *CheckpointReader) Explain(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.damage, err)
}

// judge tells damage from a fault of the system, which may pass and is no
// reason to throw a checkpoint away.
func (r *CheckpointReader) judge(err error) error {
	if errno, system := errors.AsType[syscall.Errno](err); err == nil || system && errno != syscall.ENOENT {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.damage == nil {
		r.damage = &DamagedError{r.Name, err}
	}
	return r.damage
}

// shard needs r.mu.
func (r *CheckpointReader) shard(k int) (*File, error) {
	if r.shards[k] == nil {
		f, err := Open(r.path(k))
		if err != nil {
			return nil, err
		}
		r.shards[k] = f
	}
	return r.shards[k], nil
}

func (r *CheckpointReader) stored(shard int, a job.Array) (*storedCounts, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := countsKey{shard, a.Name}
	if s := r.counts[key]; s != nil {
		return s, nil
	}
	f, err := r.shard(shard)
	if err != nil {
		return nil, err
	}
	s := new(storedCounts)
	if s.Dataset, err = f.Dataset(countsPath(a)); err != nil {
		return nil, err
	}
	if s.checksums, err = ReadAll[uint32](f, checksumsPath(a)); err != nil {
		return nil, err
	}
	if !slices.Equal(s.Dims, []int{len(s.checksums), a.Width}) || s.ElemSize > a.Bytes {
		return nil, fmt.Errorf("%s: %s has the wrong shape or type", f.Path(), a.Name)
	}
	r.counts[key] = s
	return s, nil
}

// Plane fills dst with the bytes of one plane of an array. The stored counts
// may be narrower, as after a run has been extended.
func (r *CheckpointReader) Plane(dst []byte, a job.Array, plane int) error {
	shard := slab.Owner(a.Planes, r.Shards, plane)
	lo, _ := slab.Split(a.Planes, r.Shards, shard)
	s, err := r.stored(shard, a)
	if err != nil {
		return r.judge(err)
	}
	raw := dst[:a.Width*s.ElemSize]
	if err := s.read(raw, s.ElemSize, plane-lo); err != nil {
		return r.judge(err)
	}
	if r.checksum(a.Name, plane, raw) != s.checksums[plane-lo] {
		return r.judge(fmt.Errorf("%s: plane %d of %s has the wrong checksum", r.path(shard), plane, a.Name))
	}
	if s.ElemSize < a.Bytes {
		return r.judge(s.read(dst, a.Bytes, plane-lo))
	}
	return nil
}

// read fills dst with one row, as counts of the given number of bytes.
func (s *storedCounts) read(dst []byte, bytes, row int) error {
	start, count := []int{row, 0}, []int{1, s.Dims[1]}
	switch bytes {
	case 2:
		return Read(s.Dataset, slab.View[uint16](dst), start, count)
	case 4:
		return Read(s.Dataset, slab.View[uint32](dst), start, count)
	default:
		return Read(s.Dataset, slab.View[uint64](dst), start, count)
	}
}

// Records returns the record of each task, by its ID.
func (r *CheckpointReader) Records() (map[string][]byte, error) {
	ids, err := r.list("/tasks")
	if err != nil {
		return nil, r.judge(err)
	}
	values, err := r.list("/records")
	if err != nil {
		return nil, r.judge(err)
	}
	records := make(map[string][]byte, len(ids))
	for i, id := range ids {
		records[string(id)] = values[i]
	}
	return records, nil
}

func (r *CheckpointReader) list(group string) ([][]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f, err := r.shard(0)
	if err != nil {
		return nil, err
	}
	data, errData := ReadAll[uint8](f, group+"/bytes")
	lengths, errLengths := ReadAll[uint64](f, group+"/lengths")
	checksums, errChecksums := ReadAll[uint32](f, group+"/checksums")
	if err := cmp.Or(errData, errLengths, errChecksums); err != nil {
		return nil, err
	}
	if !slices.Equal(checksums, r.listChecksums(group, lengths, data)) {
		return nil, fmt.Errorf("%s: %s has the wrong checksum", f.Path(), group)
	}
	items := make([][]byte, len(lengths))
	for i, n := range lengths {
		// A copy is aligned, so a job can view its record as numbers.
		items[i], data = slices.Clone(data[:n]), data[n:]
	}
	return items, nil
}

// Totals presents a checkpoint that holds all of a plan's tasks to the job's
// reduction. It calls timed around each read of a plane.
func (r *CheckpointReader) Totals(plan *job.Plan, timed func(read func() error) error) (job.Totals, error) {
	byID, err := r.Records()
	if err != nil {
		return nil, err
	}
	t := &totals{reader: r, arrays: plan.Arrays, timed: timed}
	for _, task := range plan.Tasks {
		record, ok := byID[task.ID]
		if !ok || len(byID) != len(plan.Tasks) {
			return nil, r.judge(fmt.Errorf("%s does not hold the %s that the ledger lists", r.Dir(), plan.Noun))
		}
		t.records = append(t.records, record)
	}
	return t, nil
}

type totals struct {
	reader  *CheckpointReader
	arrays  []job.Array
	records [][]byte
	timed   func(read func() error) error
}

func (t *totals) Record(task int) []byte { return t.records[task] }

func (t *totals) Plane(dst []uint64, array string, plane int) error {
	i := slices.IndexFunc(t.arrays, func(a job.Array) bool { return a.Name == array })
	if i < 0 {
		return fmt.Errorf("the plan has no array %s", array)
	}
	a := t.arrays[i]
	// The counts are read into the end of dst, and widened from its start.
	narrow := slab.Bytes(dst)[a.Width*(8-a.Bytes):]
	if err := t.timed(func() error { return t.reader.Plane(narrow, a, plane) }); err != nil {
		return err
	}
	a.Widen(dst, narrow)
	return nil
}
