package runs

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"time"
)

// Limits of one record's fragments, and of all that one agent has under way.
const (
	maxFragmentCount  = 2080
	maxChunkBytes     = 64 << 10
	maxRecordBytes    = 65 << 20
	maxFragmentSets   = 64
	maxFragmentsBytes = 2 * maxRecordBytes
	// fragmentPatience counts from a set's latest piece, so that a slow line can finish.
	fragmentPatience = 30 * time.Second
)

// Fragment is a piece of one serialised record.
type Fragment struct {
	Origin
	Seq          uint64
	Index, Count uint32
	Chunk        []byte
	RecordBytes  uint64
	SHA256       string
}

// Malformed says what is wrong with f on its own, if anything.
func (f Fragment) Malformed() *Fault {
	switch {
	case f.Seq == 0:
		return &Fault{"invalid_fragment", "a fragment needs source_seq"}
	case f.Count == 0 || f.Count > maxFragmentCount || f.Index >= f.Count:
		return &Fault{"invalid_fragment_index", fmt.Sprintf("a record has 1 to %d fragments, numbered from 0", maxFragmentCount)}
	case len(f.Chunk) == 0 || len(f.Chunk) > maxChunkBytes:
		return &Fault{"fragment_chunk_too_large", fmt.Sprintf("a fragment has 1 byte to %d KiB", maxChunkBytes>>10)}
	case f.RecordBytes == 0 || f.RecordBytes > maxRecordBytes:
		return &Fault{"fragment_record_too_large", fmt.Sprintf("a record has 1 byte to %d MiB", maxRecordBytes>>20)}
	case !isSHA256(f.hash()):
		return &Fault{"invalid_fragment_sha256", "sha256 is not 64 hex digits"}
	}
	return nil
}

func (f Fragment) hash() string { return strings.ToLower(strings.TrimSpace(f.SHA256)) }

type fragmentKey struct {
	runID string
	seq   uint64
}

type fragmentSet struct {
	first   Fragment
	chunks  [][]byte
	have    uint32
	bytes   uint64
	expires time.Time
}

// Assembler joins one agent's fragments. The zero value is ready for use.
type Assembler struct{ sets map[fragmentKey]*fragmentSet }

// Add takes a well-formed fragment and returns the record once it is whole. A fault discards the set.
func (a *Assembler) Add(f Fragment, now time.Time) (record []byte, fault *Fault) {
	a.Expire(now)
	key := fragmentKey{f.RunID, f.Seq}
	set := a.sets[key]
	if set == nil {
		if !a.hasRoom(f.RecordBytes) {
			return nil, &Fault{"fragment_limit_exceeded", "too many fragmented records are unfinished"}
		}
		if a.sets == nil {
			a.sets = map[fragmentKey]*fragmentSet{}
		}
		set = &fragmentSet{first: f, chunks: make([][]byte, f.Count)}
		a.sets[key] = set
	}
	set.expires = now.Add(fragmentPatience)
	if record, fault = set.add(f); record != nil || fault != nil {
		delete(a.sets, key)
	}
	return record, fault
}

// Expire drops the sets that their agent has abandoned.
func (a *Assembler) Expire(now time.Time) {
	maps.DeleteFunc(a.sets, func(_ fragmentKey, set *fragmentSet) bool { return now.After(set.expires) })
}

func (a *Assembler) hasRoom(bytes uint64) bool {
	for _, set := range a.sets {
		bytes += set.first.RecordBytes
	}
	return len(a.sets) < maxFragmentSets && bytes <= maxFragmentsBytes
}

func (s *fragmentSet) add(f Fragment) ([]byte, *Fault) {
	if f.Conversation != s.first.Conversation || f.Count != s.first.Count || f.RecordBytes != s.first.RecordBytes || f.hash() != s.first.hash() {
		return nil, &Fault{"fragment_metadata_mismatch", "the fragment describes its record differently from the first"}
	}
	if earlier := s.chunks[f.Index]; earlier != nil {
		if !bytes.Equal(earlier, f.Chunk) {
			return nil, &Fault{"fragment_conflict", "this index came before with other bytes"}
		}
		return nil, nil
	}
	s.chunks[f.Index] = f.Chunk
	s.have++
	s.bytes += uint64(len(f.Chunk))
	switch {
	case s.bytes > f.RecordBytes, s.have == f.Count && s.bytes < f.RecordBytes:
		return nil, &Fault{"fragment_size_mismatch", "the fragments do not add up to encoded_record_bytes"}
	case s.have < f.Count:
		return nil, nil
	}
	record := bytes.Join(s.chunks, nil)
	if hashOf(record) != f.hash() {
		return nil, &Fault{"fragment_hash_mismatch", "the record does not match sha256"}
	}
	return record, nil
}
