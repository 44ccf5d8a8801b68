package runs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

const (
	// MaxProjectionBytes bounds a projection, packed or not.
	MaxProjectionBytes = 64 << 20
	// maxShownBytes is the largest projection that viewers get. Past it they read history.
	maxShownBytes = 4 << 20
)

// ErrInflatesTooFar is how an Inflate says that its output would exceed MaxProjectionBytes.
var ErrInflatesTooFar = errors.New("the projection inflates past its limit")

// Inflate undoes zstd.
type Inflate func(compressed []byte) ([]byte, error)

// PackedProjection is a run's content so far, as its agent sends it.
type PackedProjection struct {
	CoversThrough   uint64
	Revision        uint64
	Compressed      []byte
	PlainBytes      uint64
	SHA256          string
	Complete        bool
	HistoryRequired bool
}

// projection is a PackedProjection that has been checked.
type projection struct {
	coversThrough uint64
	revision      uint64
	hash          string
	entries       string // empty if it is too large to show
	members       []byte // of its run_content_snapshot event
}

// Snapshot is a run's content up to AsOfSeq.
type Snapshot struct {
	RunID      string     `json:"run_id"`
	Revision   int64      `json:"revision"`
	AsOfSeq    int64      `json:"as_of_seq"`
	ToolStatus ToolStatus `json:"tool_status,omitzero"`
	Entries    string     `json:"-"`
}

// CheckpointRecord unpacks and checks a checkpoint.
func CheckpointRecord(p PackedProjection, inflate Inflate) Record {
	record := Record{kind: recordCheckpoint}
	record.projection, record.fault = p.unpack(inflate)
	return record
}

// TerminalRecord unpacks and checks the last record of a run.
func TerminalRecord(p PackedProjection, end Ending, inflate Inflate) Record {
	end.clean()
	record := Record{kind: recordTerminal, ending: &end}
	record.projection, record.fault = p.unpack(inflate)
	if !isStatus(end.Status) {
		record.fault = &Fault{"invalid_terminal_state", "state must be completed, failed or cancelled"}
	}
	return record
}

// clean bounds the texts of an ending that came from an agent.
func (e *Ending) clean() {
	const maxMessageBytes = 64 << 10
	trim(&e.Status, &e.ErrorCode, &e.Message)
	e.ErrorCode, e.Message = cut(e.ErrorCode, MaxIDBytes), cut(e.Message, maxMessageBytes)
}

// unpack returns a projection even with a fault, since its numbers decide how a gap is answered.
func (p PackedProjection) unpack(inflate Inflate) (*projection, *Fault) {
	out := &projection{coversThrough: p.CoversThrough, revision: p.Revision, hash: strings.ToLower(strings.TrimSpace(p.SHA256))}
	plain, fault := p.plain(inflate, out.hash)
	if fault != nil {
		return out, fault
	}
	event := struct {
		Revision        uint64 `json:"revision"`
		Entries         string `json:"entries_json"`
		Complete        bool   `json:"content_complete"`
		HistoryRequired bool   `json:"history_required"`
		SHA256          string `json:"sha256"`
	}{Revision: p.Revision, Entries: "[]", HistoryRequired: true}
	if len(plain) <= maxShownBytes {
		out.entries = string(plain)
		event.Entries, event.Complete, event.HistoryRequired, event.SHA256 = out.entries, p.Complete, p.HistoryRequired, out.hash
	}
	out.members = membersOf(event)
	return out, nil
}

func (p PackedProjection) plain(inflate Inflate, hash string) ([]byte, *Fault) {
	tooLarge := &Fault{"projection_too_large", fmt.Sprintf("a projection must not exceed %d MiB", MaxProjectionBytes>>20)}
	if p.PlainBytes > MaxProjectionBytes || len(p.Compressed) > MaxProjectionBytes {
		return nil, tooLarge
	}
	if len(p.Compressed) == 0 {
		return nil, &Fault{"invalid_checkpoint", "the projection is empty"}
	}
	plain, err := inflate(p.Compressed)
	switch {
	case errors.Is(err, ErrInflatesTooFar):
		return nil, tooLarge
	case err != nil:
		return nil, &Fault{"invalid_projection_compression", "the projection is not zstd"}
	case uint64(len(plain)) != p.PlainBytes:
		return nil, &Fault{"projection_size_mismatch", "the projection does not have uncompressed_bytes bytes"}
	case !isSHA256(hash):
		return nil, &Fault{"invalid_projection_sha256", "sha256 is not 64 hex digits"}
	case hashOf(plain) != hash:
		return nil, &Fault{"projection_hash_mismatch", "the projection does not match sha256"}
	case !startsWith(plain, '[') || !utf8.Valid(plain):
		return nil, &Fault{"invalid_projection_json", "the projection is not a JSON array"}
	}
	return plain, nil
}

func isSHA256(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == sha256.Size
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// follows checks p, the record numbered seq, against the projections before it.
func (p *projection) follows(cur *cursor, seq uint64) *Fault {
	switch {
	case p.revision < cur.Revision:
		return &Fault{"stale_checkpoint", "revision is below the last one"}
	case p.revision == cur.Revision && cur.Hash != "" && p.hash != cur.Hash:
		return &Fault{"conflicting_checkpoint_revision", "this revision had other content"}
	case p.revision > math.MaxInt64:
		return &Fault{"invalid_checkpoint_revision", "revision is too large"}
	case p.coversThrough != seq-1:
		return &Fault{"invalid_checkpoint_coverage", "covers_through_seq must be the record's seq minus 1"}
	}
	return nil
}

// showContent replaces a run's content for viewers, and for the current run keeps it for late ones.
func (c *Conversation) showContent(r *run, p *projection, final bool) {
	seq := c.append(r, typeContent, p.members)
	if r != c.current || final {
		return
	}
	r.growth, r.wantsContent = growth{}, false
	if p.entries != "" {
		r.Incomplete, r.dirty = false, true
		c.noteContent(r, p.entries)
		c.keepSnapshot(&Snapshot{RunID: r.ID, Revision: int64(p.revision), AsOfSeq: seq, Entries: p.entries})
	}
}
